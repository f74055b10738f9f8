"""Statistics of dependence that can be recomputed with the rows reordered."""
