"""Prepositions by language, as they are written."""

from textcat_core.unicode import unaccented

_DEMONSTRATIVES = "este esta estes estas isto esse essa esses essas isso"
_DISTAL = "aquele aquela aqueles aquelas aquilo"
_AFTER_DE_OR_EM = (
    f"o a os as um uma uns umas ele ela eles elas outro outra outros outras "
    f"{_DEMONSTRATIVES} {_DISTAL}"
)

PORTUGUESE_CONTRACTIONS = {
    **{f"d{word}": "de" for word in f"{_AFTER_DE_OR_EM} aqui aí ali".split()},
    **{f"n{word}": "em" for word in _AFTER_DE_OR_EM.split()},
    **{f"pel{article}": "por" for article in ("o", "a", "os", "as")},
    **dict.fromkeys(["pra", "pras", "pro", "pros"], "para"),
    **dict.fromkeys(["ao", "aos"], "a"),
}
"""Each contraction's preposition."""

PORTUGUESE_CRASES = {f"à{word[1:]}": word for word in f"a as {_DISTAL}".split()}
"""Contractions that only an accent tells from the word inside them."""

_PORTUGUESE = """a ante após até com contra de desde durante em entre mediante para perante por sem
sob sobre trás"""
_CZECH = """bez beze během dle do k ke kolem kromě ku kvůli mezi mimo na nad nade o od ode ohledně
okolo oproti po pod pode podle podél pomocí pro proti před přede přes přese při s se skrz skrze u
uprostřed v ve vedle vůči včetně z za ze"""
_ENGLISH = """about above across after against along amid among amongst around at before behind
below beneath beside besides between beyond by despite during except for from in inside into near
of off on onto out outside over per since through throughout till to toward towards under
underneath unlike until up upon versus via with within without"""


def _with_unaccented(*words: str) -> frozenset[str]:
    return frozenset([*words, *map(unaccented, words)])


PREPOSITIONS = {
    "pt": _with_unaccented(*_PORTUGUESE.split(), *PORTUGUESE_CONTRACTIONS, *PORTUGUESE_CRASES),
    "cs": _with_unaccented(*_CZECH.split()),
    "en": frozenset(_ENGLISH.split()),
}
