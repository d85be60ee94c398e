"""The checkpoint and weights formats, read without Lightning."""
