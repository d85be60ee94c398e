"""A figure of a given printed width, filled from the top, with lengths in inches."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

POINTS = 7.0
# Times, as most papers are set in, and a fallback. Both come with matplotlib.
FONTS = ["STIXGeneral", "DejaVu Sans"]
LINE = 1.2 * POINTS / 72


@lru_cache(maxsize=4096)
def text_width(text: str, points: float = POINTS) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(FONTS, size=points), False)[0] / 72


def wrap(text: str, width: float, points: float = POINTS) -> list[str]:
    """Break at spaces, and inside a word that is longer than a line."""
    lines = [""]
    for word in text.split():
        if lines[-1] and text_width(joined := f"{lines[-1]} {word}", points) <= width:
            lines[-1] = joined
            continue
        lines += [""] * bool(lines[-1])
        if text_width(word, points) <= width:
            lines[-1] = word
            continue
        for character in word:
            lines += [""] * (bool(lines[-1]) and text_width(lines[-1] + character, points) > width)
            lines[-1] += character
    return lines


class Sheet:
    """Its height is known only at the end, so what is drawn waits until then."""

    def __init__(self, *, width: float) -> None:
        self.width, self.height = width, 0.02
        self._steps: list[Callable[[Axes], Any]] = []

    def later(self, step: Callable[[Axes], Any]) -> None:
        """The step is given a canvas whose coordinates are inches from the top left."""
        self._steps.append(step)

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.later(lambda canvas: canvas.text(x, y, text, **style))

    def panel(self, draw: Callable[[Axes], None], left: float, top: float, width: float, height: float) -> None:
        def step(canvas: Axes) -> None:
            bottom = 1 - (top + height) / self.height
            draw(canvas.figure.add_axes((left / self.width, bottom, width / self.width, height / self.height)))

        self.later(step)

    def paragraph(self, text: str) -> None:
        # Hinting makes drawn text slightly wider than measured.
        for line in wrap(text, 0.98 * self.width):
            self.height += LINE
            self.text(0.01, self.height, line, color="#333333")
        self.height += LINE / 2

    def figure(self) -> Figure:
        figure = Figure(figsize=(self.width, self.height))
        canvas = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
        canvas.set_axis_off()
        for step in self._steps:
            step(canvas)
        return figure
