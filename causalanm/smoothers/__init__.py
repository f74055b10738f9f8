"""Regression of one column on others. Nothing here knows of tests or graphs."""
