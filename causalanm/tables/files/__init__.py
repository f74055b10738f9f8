"""Reading a table from a file as people save or type it."""
