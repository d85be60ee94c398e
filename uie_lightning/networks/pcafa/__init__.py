"""PCAFA-Net and its three modules."""
