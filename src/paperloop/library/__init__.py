"""Parse, chunk, store and retrieve."""
