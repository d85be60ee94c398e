"""ToneField, the network behind the shipped weights."""
