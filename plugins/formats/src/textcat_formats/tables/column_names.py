"""What people call their columns, in English, Portuguese and Czech."""

import functools
import re
from collections.abc import Iterable, Sequence

from textcat_core.unicode import folded
from textcat_formats.cells import cell_name

_CODE = "codigos?|cod|codes?|kody?"
_LABEL = (
    "labels?|tags?|categor(?:y|ies|ias?)|class(?:es|e)?|subclass(?:es|e)?|topics?|rotulos?"
    "|etiquetas?|topicos?|temas?|cnaes?(?:fiscal|fiscais)?|classificacao|classification"
    "|stitek|stitky|kategorie|trid[ay]|temata|tagy|(?:cz)?nace"
)
_TITLE = "titles?|titulo|denominacao|name|nome|nazev|description|descricao|popis"
_OF = "(?:d[aeo]s?)?"
_ORDINAL = r"(?:\d+|principal|primary|main|secondary|secundari[ao]s?\d*|hlavni|vedlejsi\d*)?"

# For each role, from the surest names to the weakest. Columns that agree in the group `stem`
# (cnae1, cnae2) belong together.
_PATTERNS = {
    "text": (
        r"(?P<stem>texts?)\d*",
        "(?P<stem>textos?|texty|fulltext|objetosocial|objeto|predmet(?:podnikani|cinnosti)"
        r"|body|contents?|conteudo|obsah|commenttext)\d*",
        f"(?P<stem>description|(?:descricao|descricoes)(?:{_OF}(?:atividades?|empresa|objeto))?"
        "|popis(?:cinnosti)?|abstract|summary|resumo|ementa|abstrakt|comments?|comentario|komentar"
        r"|review|recenze|message|mensagem|zprava|sentence|frase|veta|question|pergunta|clanek)\d*",
        "(?P<stem>documents?|documento|dokument|title|titulo|titulek|headline|nadpis|subject"
        "|activity|atividades?|cinnost)",
        "(?P<stem>answers?|responses?|respostas?|odpovedi?|verbatims?)",
    ),
    "label": (
        f"(?P<stem>labels?){_ORDINAL}",
        f"(?P<stem>(?:{_CODE})?{_OF}(?:{_LABEL})(?:{_CODE}|ids?)?){_ORDINAL}",
        f"(?P<stem>{_CODE}|targets?|keywords?|palavraschaves?|klicovaslova|assuntos?){_ORDINAL}",
    ),
    "answer": (
        "(?P<stem>cats|subjects|subjecturis|uris|accept|choices?|taxonomy|sentiment|intents?"
        "|annotations)",
    ),
    "id": (
        "(?P<stem>id)",
        "(?P<stem>(?:doc|document|text|row|record)id|id(?:documento|dokumentu)"
        "|(?:no?|num|numero)?(?:do)?identificador|identifier|identifikator|uu?id|guid)",
        "(?P<stem>cnpj|ico|(?:company|empresa)id|id(?:da)?empresa|protocolo)",
    ),
    "title": (f"(?:{_LABEL})?(?P<stem>{_TITLE}){_OF}(?:{_LABEL}|{_CODE})?",),
}
_TIERS = {role: [re.compile(p) for p in patterns] for role, patterns in _PATTERNS.items()}


@functools.lru_cache(maxsize=1 << 14)
def _key(name: str) -> str:
    return "".join(filter(str.isalnum, folded(name)))


def name_key(name: str) -> str:
    """A column name without case, accents, spaces and punctuation, for comparing."""
    return _key(name[:200])


def find_name(name: str, header: Sequence[str]) -> list[int]:
    """The columns of that name; the very spelling wins where several are alike."""
    name = cell_name(name)
    exact = [i for i, column in enumerate(header) if column == name]
    key = name_key(name)
    return exact or [i for i, column in enumerate(header) if key and name_key(column) == key]


def known_columns(role: str, header: Sequence[str], taken: Iterable[int] = ()) -> list[list[int]]:
    """The free columns with the surest names for a role, in groups that belong together."""
    skipped = set(taken)
    keys = {i: name_key(name) for i, name in enumerate(header) if i not in skipped}
    for pattern in _TIERS[role]:
        groups: dict[str, list[int]] = {}
        for i, key in keys.items():
            if match := pattern.fullmatch(key):
                groups.setdefault(match["stem"].replace("s", ""), []).append(i)
        if groups:
            return list(groups.values())
    return []


def columns_for(role: str, header: Sequence[str], taken: Iterable[int] = ()) -> list[int]:
    """The columns of `known_columns` in one list."""
    return [i for group in known_columns(role, header, taken) for i in group]


def count_roles(header: Sequence[str], roles: Iterable[str]) -> int:
    taken: list[int] = []
    for role in roles:
        taken += [group[0] for group in known_columns(role, header, taken)[:1]]
    return len(taken)
