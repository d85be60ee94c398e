"""Duplicates and scenes within and between datasets."""
