"""Reading tables and checking their columns."""
