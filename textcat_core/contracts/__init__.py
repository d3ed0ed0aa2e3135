"""What the core and the components promise each other, and the values that they exchange."""
