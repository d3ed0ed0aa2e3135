"""Measuring coders: blind rows, rows coded twice, and what goes to the lead."""
