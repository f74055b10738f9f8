"""The size of a total effect, by adjustment."""
