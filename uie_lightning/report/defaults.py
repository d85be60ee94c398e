"""Defaults that the command line shows in its help, before pandas and matplotlib are imported."""

GALLERY_IMAGES = 48
TITLE = "Underwater image enhancement"
