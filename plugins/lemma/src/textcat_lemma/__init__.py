"""Lemmatizers for textcat."""
