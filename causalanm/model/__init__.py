"""A DAG with a fitted mechanism for each node, and the null distribution that it implies."""
