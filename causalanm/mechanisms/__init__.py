"""The ways in which a node can arise from its parents, and the choice among them."""
