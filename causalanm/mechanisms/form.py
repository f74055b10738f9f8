"""Which family a node's mechanism belongs to."""

from dataclasses import dataclass, field
from typing import Literal

Scale = Literal["identity", "log", "monotone", "counts", "strata", "levels"]


@dataclass(frozen=True)
class Form:
    """h(node) = f(parents) + spread × noise, or a chance for each of the node's levels.

    Parents go by their places in the node's list of parents.
    """

    scale: Scale = "identity"
    """What h is. "monotone" is any rising function, under which a tied value is an interval.

    "counts" are Poisson or negative binomial, and f is the log of their mean. With "strata",
    the node has a distribution of its own for each combination of its discrete parents.
    """
    pairs: tuple[tuple[int, int], ...] = ()
    """The parents that interact."""
    link: bool = False
    """Whether f bends the sum of the parents' curves."""
    spread: bool = False
    """Whether the size of the noise depends on the parents."""
    jumps: tuple[tuple[int, float], ...] = ()
    """A parent, and a standard value at which its curve may step."""
    lump: float | None = None
    """A standard value, such as that of zero, which has a chance of its own beside the rest."""
    lump_pairs: tuple[tuple[int, int], ...] = ()
    """The parents that interact in that chance."""
    few_groups: tuple[tuple[int, int], ...] = field(default=(), compare=False)
    """A parent that is set for whole groups of rows, and the number of those."""

    @property
    def interacts(self) -> bool:
        return bool(self.pairs or self.lump_pairs) or self.link

    def __str__(self) -> str:
        parts = {
            "discrete": self.scale == "levels",
            "counts": self.scale == "counts",
            "stratified": self.scale == "strata",
            "hurdle": self.lump is not None,
            "transformation": self.scale in ("log", "monotone"),
            "changing spread": self.spread,
            "interactions": self.interacts,
        }
        return " + ".join(name for name, used in parts.items() if used) or "additive"
