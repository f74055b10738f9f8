"""Regression of one node on its parents. Nothing here knows of tests."""
