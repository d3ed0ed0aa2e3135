from pathlib import Path

import pytest

TRADES = {
    "0111": ("Growing of cereals", "wheat barley oats farm"),
    "1071": ("Manufacture of bread", "bread cakes bakery pastry"),
    "6201": ("Computer programming", "software apps coding websites"),
    "6419": ("Banks", "bank loans savings credit"),
}
PLACES = "north", "south", "river", "market", "station", "harbour"


@pytest.fixture
def files(textcat):
    """A code list, and 48 coded rows with a region."""
    codes = [f"{code},{title},{code[:2]}" for code, (title, _) in TRADES.items()]
    codes += [f"{code[:2]},Division {code[:2]}," for code in TRADES] + ["8690,Health,"]
    Path("codes.csv").write_text("\n".join(["code,title,parent", *codes]))
    rows = [
        f"{code}-{a}{at},{words.split()[a]} {words.split()[(a + 1 + at) % 4]} {place},{code},inland"
        for code, (_, words) in TRADES.items()
        for a in range(4)
        for at, place in enumerate(PLACES[a % 2 :: 2])
    ]
    Path("data.csv").write_text("\n".join(["id,text,label,region", *rows]) + "\n")
