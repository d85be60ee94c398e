"""Underwater image enhancement. Importing this package loads nothing heavy."""
