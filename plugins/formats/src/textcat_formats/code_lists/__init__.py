"""Code lists: label tables, their hierarchies, and maps from old labels to new."""
