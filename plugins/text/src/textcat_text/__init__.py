"""Text representations for textcat."""
