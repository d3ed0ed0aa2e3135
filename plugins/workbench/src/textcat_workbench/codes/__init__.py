"""The project's own code list, with its index and rules, and the history of their changes."""
