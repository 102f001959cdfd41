"""Tells which of the options a piece of a ranking names."""

import re
import unicodedata

_STYLE = re.compile(r"""[*_`"'“”\u2018\u2019\[\]\\]""")
_PREFIX = re.compile(r"option:? #?")
_STYLED_NAME = re.compile(r"""(\*\*|__|["`])(.+?)\1""")
_EXPLANATION = re.compile(r"$|[.,;:!](?: |$)| ?[(—\u2013]| --? | (?:because|since)\b")
_ASIDE = r"(?: ?\([^()]*\))?"
_LINK = re.compile(rf"{_ASIDE} ?(?:>{{1,3}}|≻|→|->|[,;](?: then\b)?|then\b) ?")
_CHAIN_END = re.compile(rf"{_ASIDE}(?:\.?$|\. | ?[—\u2013]| --? |,? (?:because|since)\b)")


def _key(text: str) -> str:
    return " ".join(_STYLE.sub("", unicodedata.normalize("NFKC", text)).casefold().split())


class Options:
    def __init__(self, given: tuple[str, ...]) -> None:
        self.given = given
        named: dict[str, set[str]] = {}
        for option in given:
            named.setdefault(_key(option).rstrip("."), set()).add(option)
        for key, options in list(named.items()):
            named.setdefault(_PREFIX.sub("", key, count=1) if _PREFIX.match(key) else key, options)
        # The longest comes first, since one option may begin with another.
        self._named = sorted(named.items(), key=lambda each: -len(each[0]))

    def entry(self, text: str) -> tuple[str, str] | None:
        """The option that an entry names, and its explanation."""
        if text in self.given:
            return text, ""
        key = _key(text)
        if found := self._at(key, 0, _EXPLANATION):
            return found[0], key[found[1] :]
        styled = _STYLED_NAME.match(text)
        name = _key(styled[2]) if styled else ""
        if styled and (found := self._at(name, 0, re.compile(r"[.:]?$"))):
            rest = _key(text[styled.end() :])
            if not re.match(r"[<>=/&+~≈]|(?:and|or|with|plus)\b", rest):
                return found[0], rest
        return None

    def chain(self, text: str) -> list[str]:
        """The options in the likes of `B > A > C`, if the text holds several."""
        key, position = _key(text), 0
        chain: list[str] = []
        while len(chain) <= len(self.given):
            linked, last = self._at(key, position, _LINK), self._at(key, position, _CHAIN_END)
            if last and (not linked or last[1] >= linked[1]):
                return [*chain, last[0]] if chain else []
            link = _LINK.match(key, linked[1]) if linked else None
            if not linked or not link:
                return []
            chain.append(linked[0])
            position = link.end()
        return chain

    def _at(self, key: str, position: int, ending: re.Pattern[str]) -> tuple[str, int] | None:
        prefix = _PREFIX.match(key, position)
        for start in (position, prefix.end()) if prefix else (position,):
            for name, options in self._named:
                if name and key.startswith(name, start) and ending.match(key, start + len(name)):
                    return (min(options), start + len(name)) if len(options) == 1 else None
        return None
