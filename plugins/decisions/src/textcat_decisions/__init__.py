"""Rules from scores to label sets for textcat."""
