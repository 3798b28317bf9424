"""The few verbs that pages, commands and notebooks all call, and results that can draw themselves."""
