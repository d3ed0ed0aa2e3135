"""Proposing codes from a project's texts: finding themes, editing them, and adopting them."""
