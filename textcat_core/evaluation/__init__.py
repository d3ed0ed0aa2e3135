"""Cross-validation and its results."""
