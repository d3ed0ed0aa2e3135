"""What `discover` knows of English, Portuguese and Czech. All of it is matched on folded text."""

import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from textcat_core.unicode import folded


@dataclass(frozen=True)
class Language:
    name: str = ""
    links: frozenset[str] = frozenset()
    """Prepositions and articles."""
    conjunctions: frozenset[str] = frozenset()
    """Those that may stand between two points of an answer."""
    modifiers: frozenset[str] = frozenset()
    """Words that mean little alone, but may start a title: `too old`, `no experience`."""
    particles: frozenset[str] = frozenset()
    """Words that mean little alone, but may end a title: `top up`."""
    others: frozenset[str] = frozenset()
    cites_lemmas: bool = False
    """Whether a word looks wrong alone in the case that it had in a sentence."""

    @functools.cached_property
    def function_words(self) -> frozenset[str]:
        return self.links | self.conjunctions | self.modifiers | self.particles | self.others


def _language(name: str, *, cites_lemmas: bool = False, **words: str) -> Language:
    lists = {kind: frozenset(folded(own).split()) for kind, own in words.items()}
    return Language(name, **lists, cites_lemmas=cites_lemmas)


LANGUAGES = {
    "en": _language(
        "English",
        links="a an the of to in on at by with from into onto as than per via",
        conjunctions="and but also plus",
        modifiers="no not too never more less for against without how",
        particles="up out off down back us",
        others="""i me my mine myself we our ours you your yours he him his himself she her hers it
        its itself they them their theirs thier themselves this that these those there here what
        which who whom whose when where why am is are was were be been being have has had
        having do does did doing done will would shall should can could may might must cannot im ive
        id ill youre hes shes theyre theyve weve thats theres whats dont doesnt didnt isnt arent
        wasnt werent wont wouldnt cant couldnt havent hasnt hadnt shouldnt or nor if then so because
        cause while though although yet about over after before between through during around again
        all any some each every both either other others another such own same only just very really
        quite pretty rather much many most lot lots bit even still now ever always already well
        maybe perhaps probably basically actually mainly mostly please thanks thank hi hello hey
        dear yes yeah ok okay oh um uh etc think thought feel feels guess believe know like likes
        want wants wanted need needs get gets got getting go goes going gonna try trying tried
        seem seems say says said tell let thing things stuff something anything one kind sort fact
        way make makes able else everything anyone someone somebody certain whatever""",
    ),
    "pt": _language(
        "Portuguese",
        links="""o a os as um uma uns umas de do da dos das em no na nos nas ao aos por pelo pela
        pelos pelas para pra pro com num numa""",
        conjunctions="e mas porém também",
        modifiers="não sem pouco pouca poucos poucas mais menos nunca mal contra",
        others="""eu me mim meu minha meus minhas nós nosso nossa você vocês vc ele ela eles elas
        dele dela deles delas seu sua seus suas se lhe te isso isto esse essa esses essas este esta
        estes estas aquele aquela aquilo desse dessa deste desta nesse nessa neste nesta que qual
        quais quem quando onde como porque pois ou nem então sou é são era eram foi foram fui ser
        sendo sido seja estou estão estava estavam estar tenho tem têm tinha ter teve tive há havia
        vai vou fica ficou faz fazer pode poderia deveria muito muita muitos muitas bem tão já ainda
        só apenas sempre aqui lá aí até sobre entre após todo toda todos todas tudo outro outra
        outros outras algum alguma alguns algumas cada mesmo mesma qualquer assim acho achei quero
        queria gostaria coisa coisas favor obrigado obrigada olá oi sim etc tipo bastante""",
    ),
    "cs": _language(
        "Czech",
        cites_lemmas=True,
        links="v ve na s se z ze k ke o u do od po pro při za před nad pod mezi přes",
        conjunctions="a ale avšak také taky",
        modifiers="ne bez příliš málo nikdy proti",
        others="""já mě mně mi mne můj moje my nás nám náš naše vy vás vám váš vaše on ona ono oni
        ho mu jeho její jejich jim je ji si sebe svůj své svou ten ta to ty ti toho tom tomu tím té
        tu tuto tento tato toto této tomto co kdo kde kdy jak proč který která které kterou kteří
        že aby když protože pokud nebo ani i či než jako jsem jsi jsme jste jsou byl byla bylo byli
        byly být bude budu budeme by bych bychom není nebyl nebyla nebylo mám má máme mají mít měl
        měla měli mělo tak takže tam tady zde sem už již ještě jen jenom pouze až pak však vždy
        velmi velice moc hodně docela celkem opravdu fakt dost trochu naprosto úplně vůbec určitě
        asi snad prostě vše všechno všem všichni nic něco nějaký každý myslím prosím děkuji děkujeme
        díky ano no atd více opět zase všechen jeden možná bohužel stejně jinak spíš spíše
        hlavně osobně zřejmě samozřejmě rozhodně absolutně akorát alespoň aspoň ovšem jelikož
        jestli muset moci chtít dát dělat jaký takový svůj sám žádný další ostatní nikdo někdo
        všude několik""",
    ),
}


def language_of(words: Iterable[str]) -> str | None:
    """The language whose own function words are a tenth of these, and thrice any other's."""
    counts = Counter(words)
    lists = {code: language.function_words for code, language in LANGUAGES.items()}
    owners = Counter(word for own in lists.values() for word in own)
    found = {code: sum(counts[w] for w in own if owners[w] == 1) for code, own in lists.items()}
    best, second, *_ = sorted(found, key=lambda code: -found[code])
    return best if found[best] > max(0.1 * counts.total(), 3 * found[second]) else None
