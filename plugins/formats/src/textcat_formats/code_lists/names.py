"""What a column's name says about it, in a code list or a label map."""

import re

from textcat_core.unicode import normalized, unaccented

_TITLE = "titles?|titulos?|denomina\\w+|name|nome|nazev|heading|term|bezeichnung|libelle|intitule"
# A name has the first of these kinds whose words it holds.
_KINDS = {
    "excludes": r"exclu[dis]\w*|nao compreende|nezahrnuje",
    "parent": r"parent(code|id|uri)?|broader|pai|superior|rodic|nadrazen[aey]|nadvaz",
    "synonyms": r"synonym\w*|sinonimos?|alias(es)?|(alt|alternat\w+|hidden|other|related|match)"
    r"( job)? ?(label|name|title)s?|known as|index (item|entr\w+)",
    "notes": r"defini\w+|inclu[dis]\w*|tasks|examples?|notes?|notas?|compreende|zahrnuje|poznamk."
    "|introductory|explanatory",
    "title": f"{_TITLE}|pref(erred)? ?label",
    "description": r"desc|descri\w+|popis|^texto?$",
    "level": r"^(aggr\w* |hierarchy )?(level|nivel|uroven)$",
    "tier": r"(sub)?(section|secao|sekce|division|divisao|oddil|group|grupo|skupina|classe?|sector"
    r"|setor|familia|major|minor|broad|detailed)|(pod)?trida|^unit$|industry|segment|family|commodity"
    r"|(level|nivel|uroven) \d",
    "code": r"codigos?|cod|kody?|(hs|sic|nace|naics|isic|isco|soc|cpv)?codes?|chodnota",
    "notation": "notation",
    "uri": r"^(concept ?)?[ui]ri$",
    "label": r"(sub)?(categor(y|ies|ias?)|topics?|themes?|topicos?|temas?)|labels?|tags?|rotulos?"
    r"|etiquetas?|cnaes?|classificacao|classification|stitek|stitky|kategorie|(cz)?nace",
    "id": "^id$",
}
_SIDES = {
    "old": "old|from|source|src|before|previous|former|original|origem|antig[ao]s?|anterior|antes"
    "|star[yae]|puvodni|^(de|z)|(de|z)$",
    "new": "new|target|dst|destination|after|para|destino|nov[aoye]s?|depois|^(to|na)|(to|na)$",
}
_LANGUAGES = (
    "ar|bg|ca|cs|da|de|el|en|es|et|fi|fr|ga|he|hi|hr|hu|is|it|ja|ko|lt|lv|mt|nb|nl|nn|pl|pt|ro|ru"
    "|se|sk|sl|sr|sv|th|tr|uk|vi|zh"
)
_LANGUAGE_NAMES = {"english": "en", "german": "de", "deutsch": "de", "french": "fr"}
_LANGUAGE_NAMES |= {"spanish": "es", "portuguese": "pt", "portugues": "pt", "czech": "cs"}


def words(name: str) -> str:
    """`ISCO08_parentCode` as `isco 08 parent code`."""
    plain = unaccented(normalized(name[:200], "NFKD"))
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", plain)).lower()


def kind_of(name: str) -> str:
    kind = next(iter(_matching(_KINDS, name)), "")
    return "title" if kind in ("", "label") and language_of(name) else kind


def side_of(name: str) -> str:
    """`old` or `new`, if the name says just one of them."""
    return sides[0] if len(sides := _matching(_SIDES, name)) == 1 else ""


def language(tag: str | None) -> str:
    """`pt` for `PT-br`."""
    return re.split("[-_]", tag or "")[0].lower()


def language_of(name: str) -> str:
    """The language of a column of titles such as label_en, Title (German) or prefLabel@pt-BR."""
    parts = [_LANGUAGE_NAMES.get(w, w) for w in words(re.sub("-[A-Z]{2}$", "", name)).split()]
    others = [w for w in parts if not re.fullmatch(rf"skos|pref|label|descri\w+|{_TITLE}", w)]
    return others[0] if len(others) == 1 and re.fullmatch(_LANGUAGES, others[0]) else ""


def _matching(patterns: dict[str, str], name: str) -> list[str]:
    text = words(name)
    return [key for key, pattern in patterns.items() if re.search(rf"\b({pattern})\b", text)]
