"""Colour spaces, picture fingerprints and the image formation model."""
