"""Colours, and the figure that every plot starts from."""

import io

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
INK, GREY, PALE, PALE_RED = "#222222", "#777777", "#EEF3F7", "#FBEBDF"
VERDICT_COLOURS = {"rejected": RED, "not rejected": GREEN, "inconclusive": GREY}


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure although pyplot has never heard of it."""
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """A figure of this size in inches, on which text can be measured."""
    figure = _Figure(figsize=(width, height))
    FigureCanvasAgg(figure)
    return figure
