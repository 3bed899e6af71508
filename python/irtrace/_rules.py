"""The kinds of thing that a tool can report."""

import enum
import string
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from irtrace import _native


class _Named(enum.IntEnum):
    @classmethod
    def of(cls, given: "Self | str") -> Self:
        """The member itself, or the one with this name in either case."""
        if not isinstance(given, str):
            return cls(given)
        if given.upper() not in cls.__members__:
            names = ", ".join(str(each) for each in cls)
            raise ValueError(f"there is no {cls.__name__.lower()} {given!r}, only {names}")
        return cls[given.upper()]

    def __str__(self) -> str:
        return self.name.lower()


class Level(_Named):
    NONE = 0
    """A record for tools, which SARIF has and no sink gets."""
    NOTE = 1
    WARNING = 2
    ERROR = 3


class Verbosity(_Named):
    DEBUG = 0
    INFO = 1
    WARNING = 2
    ERROR = 3


@dataclass(frozen=True)
class Rule:
    """`Rule("MYC001", "rank-mismatch", "expected rank {wanted}, but got rank {got}")`"""

    id: str
    name: str
    message: str
    level: Level | str = Level.ERROR
    summary: str = ""
    description: str = ""
    help: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", Level.of(self.level))
        _native.check_rules([fields_of(self)])

    def format(self, /, *arguments: object, **named: object) -> str:
        """The message. Arguments fill the placeholders by name, or as they first appear."""
        values = list(arguments)
        if named:
            names = dict.fromkeys(part[1] for part in string.Formatter().parse(self.message))
            wanted = [name for name in names if name][len(arguments) :]
            if named.keys() != set(wanted):
                raise ValueError(f"rule {self.id} takes {wanted} by name, but got {list(named)}")
            values += [named[name] for name in wanted]
        return _native.format_message(fields_of(self), [str(value) for value in values])


class RuleSet:
    """Rules from a list, whose items may be mappings of their fields, as JSON gives them.

    `rules["MYC001"]`, `rules["rank-mismatch"]` and `rules.rank_mismatch` are the same rule.
    """

    def __init__(self, rules: Iterable[Rule | Mapping[str, Any]]) -> None:
        self._rules = [rule if isinstance(rule, Rule) else Rule(**rule) for rule in rules]
        _native.check_rules([fields_of(rule) for rule in self._rules])

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)

    def __getitem__(self, id_or_name: str) -> Rule:
        for rule in self._rules:
            if id_or_name in (rule.id, rule.name):
                return rule
        raise KeyError(id_or_name)

    def __getattr__(self, name: str) -> Rule:
        for rule in vars(self).get("_rules", ()):
            if rule.name.replace("-", "_") == name:
                return self[rule.id]
        raise AttributeError(f"there is no rule {name!r}")


def fields_of(rule: Rule) -> "_native.RuleFields":
    level = int(rule.level)
    return rule.id, rule.name, rule.message, level, rule.summary, rule.description, rule.help
