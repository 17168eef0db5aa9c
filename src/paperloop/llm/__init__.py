"""Providers, and one way to ask them."""
