"""DAGs: their checks, their text form and their enumeration."""
