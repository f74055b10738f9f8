"""Verifying and ranking DAGs by the joint independence of their residuals."""
