"""Measures of dependence, as plain numbers."""
