"""Faster ways to run a network, which leave its weights and its code as they are."""
