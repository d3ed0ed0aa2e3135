"""The distinct passages of the rows: whole answers, and the points of those that make several."""

from dataclasses import dataclass, field

from textcat_discover.answers import Clause


@dataclass
class Passages:
    """Passages that differ only in case, accents or punctuation are one."""

    texts: list[str] = field(default_factory=list)
    clauses: list[list[Clause]] = field(default_factory=list)
    _numbers: dict[str, int] = field(default_factory=dict)

    def add(self, text: str, clauses: list[Clause]) -> int:
        """The passage's number."""
        key = " ".join([word for clause in clauses for word in clause.words])
        number = self._numbers.setdefault(key, len(self.texts))
        if number == len(self.texts):
            self.texts.append(text)
            self.clauses.append(clauses)
        elif not text.isascii():  # titles should have the accents that some people leave out
            self.clauses[number] = clauses
        return number
