"""The command line: options in, reports out, and no statistics."""
