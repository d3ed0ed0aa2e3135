"""Finds the themes in texts that have no code list."""

__all__: list[str] = []
