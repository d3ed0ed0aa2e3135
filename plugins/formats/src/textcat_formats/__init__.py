"""Readers, writers and data sets for textcat."""
