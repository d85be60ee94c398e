"""The dual-attention fusion transformer."""
