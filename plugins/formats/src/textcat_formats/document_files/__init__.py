"""Files that are each one document, and folders of them."""
