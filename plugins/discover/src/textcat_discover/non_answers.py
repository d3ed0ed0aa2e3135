"""Ways of saying nothing, in English, Portuguese and Czech."""

import re

from textcat_discover.results import Reason

_BEFORE = (
    "i|r|honestly|really|just|sorry|well|um|uh|oh",
    "eu|sinceramente|realmente|ainda",
    "ja|to|uz|ted|bohuzel|fakt|opravdu|vubec|asi",
)
_DONT_KNOW = (
    "(dont|do not|doesnt|does not|didnt|wouldnt) (really |even )?(know|kno|no)",
    "((have|has|got|ive) )?no (ideal?|clue|opinion)|(dont have|havent) (a clue|any idea)",
    "(im |am )?(not (really |too |quite )?sure|unsure)|dk|idk|dunno|who knows",
    "(cant|cannot|couldnt|hard to) (say|tell|remember|think of (any|anything|one))",
    "(nao|n) (sei|sabe|soube|(me )?lembro)( dizer| responder| opinar| informar)?",
    "nao (faco|tenho) (a menor |a minima )?(ideia|certeza|opiniao)|sei la|sem opiniao|ns( nr)?",
    "nevim|nevi|netusim|nemam (tuseni|nazor|poneti)|tezko (rict|rici)|nevzpominam si",
    "(nedokazu|neumim|nemohu|nemuzu) (rict|rici|posoudit|odpovedet)|nejsem si jist[ya]",
)
_AFTER = (
    "really|exactly|why|sorry|yet|right now|at all|for sure|to be honest|what to say",
    "nao|mesmo|bem|ao certo|o que dizer",
    "presne|proc|bohuzel|co (rict|napsat)",
)
_NOTHING = (
    "n ?a|no+|nope|none|nil|null|nan|x+|rf|refused|sorry|not applicable|not really",
    "no (comments?|answer|response|more|others?|reason)|prefer not to (say|answer)",
    "(no )?nothing( else| more| really| at all| in particular| to add| to say| comes to mind)?",
    "(no )?(thats|that is) (about )?(it|all)",
    "nao|nenhuma?|nada( mais| nao| a (declarar|dizer|acrescentar|comentar))?|nr|(e )?so isso",
    "sem (comentarios?|resposta)|nao se aplica|nao respondeu|prefiro nao (responder|opinar)",
    "ne|nic( dalsiho| me nenapada)?|zadn[eya]|bez (komentare|odpovedi)|to je vse",
)
_before, _dont_know, _after, _nothing = map("|".join, (_BEFORE, _DONT_KNOW, _AFTER, _NOTHING))
_PATTERNS: dict[Reason, re.Pattern[str]] = {
    "dont_know": re.compile(f"(({_before}) )*({_dont_know})( ({_after}))*"),
    "nothing": re.compile(_nothing),
}


def non_answer(words: list[str]) -> Reason | None:
    """What these folded words are, if they say no more. `I don't know my PIN` is an answer."""
    clause = " ".join(words)
    return next((reason for reason, known in _PATTERNS.items() if known.fullmatch(clause)), None)
