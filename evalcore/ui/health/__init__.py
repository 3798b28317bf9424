"""The health findings and leaks of a study's runs."""
