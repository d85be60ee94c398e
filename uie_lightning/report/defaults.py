"""Defaults that the command line shows in its help, before pandas and matplotlib are imported."""

from typing import Literal

GALLERY_IMAGES = 48
TITLE = "Underwater image enhancement"

FigureKind = Literal["grid", "curves", "cost"]
FIGURE_ROWS = ("best", "median", "worst")
# The text width of a two-column IEEE page.
FIGURE_INCHES = 7.16
FIGURE_DPI = 600
FIGURE_ZOOM = 3.0
