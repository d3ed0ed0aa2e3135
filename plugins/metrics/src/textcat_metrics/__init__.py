"""Multi-label metrics for textcat."""
