"""Merges what the seats found wrong, place by place."""

from collections.abc import Mapping

from dao_core.model import Model
from dao_core.turn import Answer


class Finding(Model):
    file: str | None
    line: int | None
    severity: str
    text: str
    agents: tuple[str, ...]
    in_diff: bool


def merge_findings(answers: Mapping[str, Answer], diff: str | None) -> tuple[Finding, ...]:
    return tuple(
        Finding(**dict(note), agents=(seat,), in_diff=False)
        for seat, answer in answers.items()
        for note in answer.findings
    )
