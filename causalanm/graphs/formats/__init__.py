"""The text forms of a graph: arrows, DOT, dagitty code and tables."""
