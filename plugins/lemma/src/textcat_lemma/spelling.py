"""Words without their accents."""

import unicodedata


def unaccented(text: str) -> str:
    """For the Latin alphabet: what has no plain letter under it is left out."""
    return unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()
