"""Tests of conditional independence, which assume no form."""
