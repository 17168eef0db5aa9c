"""Loopback servers, scripted models and made-up papers for the tests."""
