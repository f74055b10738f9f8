"""Verifying, ranking and diagnosing DAGs."""
