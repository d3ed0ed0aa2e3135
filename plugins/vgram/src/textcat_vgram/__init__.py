"""VG-RAM weightless neural networks for textcat."""
