"""Colour spaces, the image formation model, and image and video files."""
