"""What an edge must gain to be drawn."""

import math

# In nats, beyond the log of the odds against an edge.
_EDGE_PENALTY = 3.0
# In nats a row: more than any edge gains.
BARRED = 100.0


def edge_penalty(n_nodes: int, n_edges: int = 0, n_context: int = 0) -> float:
    """The more edges a table has shown, the less surprising is a further one."""
    return _EDGE_PENALTY + math.log(max(2, n_nodes * (n_nodes + n_context - 1) / max(1, n_edges)))
