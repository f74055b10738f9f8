"""Null distributions of those statistics, by resampling or in closed form."""
