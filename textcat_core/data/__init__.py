"""Documents, labels and the ways to split them."""
