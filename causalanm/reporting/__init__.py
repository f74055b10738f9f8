"""Results in words and in figures."""
