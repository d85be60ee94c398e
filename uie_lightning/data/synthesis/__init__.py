"""Underwater pairs made from scenes whose true colours are known."""
