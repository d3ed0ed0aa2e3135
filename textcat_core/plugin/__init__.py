"""Finding plugins, naming their components and checking their parameters."""
