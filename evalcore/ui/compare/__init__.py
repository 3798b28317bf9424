"""The parts of the Overview and Compare pages."""
