"""The parts of the Stability and Explore pages."""
