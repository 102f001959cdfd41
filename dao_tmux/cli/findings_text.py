"""Writes findings as text for a person."""

from collections.abc import Iterator, Sequence

from dao_core.council.reports.evidence import Account, Group, Listing, groups_of
from dao_core.review.findings import Finding
from dao_core.text import counted, plain, shorten
from dao_core.view.text import Tone
from dao_tmux.cli.output import one_line, paragraphs, styled, wrapped

_SENTENCE_CHARS = 2000
_LISTING_LINES = 30
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}


def findings_text(findings: Sequence[Finding], *, unfold: bool = False) -> str:
    """Those that block come first. Without `unfold`, one that has ended takes a single line."""
    groups = groups_of(findings)
    return paragraphs(*(_group(group, unfold) for group in groups))


def _group(group: Group, unfold: bool) -> Iterator[str]:
    if not group.accounts[0].status:
        yield group.heading
        yield from (line for account in group.accounts for line in _remark(account, unfold))
        return
    yield styled(group.title, bold=True)
    for number, account in enumerate(group.accounts):
        if group.folded and not unfold:
            yield from wrapped(f"{account.finding.id} {_claim(account, 120)}")
        else:
            yield from [""] * bool(number)
            yield from _account(account, unfold)


def _remark(account: Account, unfold: bool) -> Iterator[str]:
    """Where votes decide, nobody examines a finding, so one line says it all."""
    finding = account.finding
    who = "; ".join([", ".join(finding.agents), *account.tags])
    line = f"[{finding.severity}] {finding.place} {' '.join(account.wordings)} ({who})"
    yield from wrapped(one_line(line, _SENTENCE_CHARS))
    for listing in account.remedies:
        yield from listing_lines(listing, unfold=unfold)


def _account(account: Account, unfold: bool) -> Iterator[str]:
    tone = account.status.tone if account.status else None
    yield from wrapped(_claim(account, _SENTENCE_CHARS))
    yield from (styled(line, tone) for line in wrapped(", ".join(account.labels), "    "))
    for sentence in account.evidence:
        yield from wrapped(one_line(sentence, _SENTENCE_CHARS), "    ")
    for listing in account.listings:
        yield from listing_lines(listing, unfold=unfold)


def _claim(account: Account, limit: int) -> str:
    finding = account.finding
    place = one_line(f"[{finding.severity}] {finding.place}", _SENTENCE_CHARS)
    return f"{place} {one_line(account.headline, limit)}".rstrip()


def listing_lines(listing: Listing, *, unfold: bool = False, indent: str = "    ") -> Iterator[str]:
    """The bar keeps a line from passing for dao's own, or for a command to a CI runner."""
    lines = plain(listing.text).rstrip("\n").split("\n")
    more = 0 if unfold else max(0, len(lines) - _LISTING_LINES)
    is_output = listing.language == "text"  # Its end says the most.
    note = [f"{indent}  ({counted(more, 'more line')} in --json)"] * bool(more)
    yield f"{indent}{one_line(listing.caption)}:"
    yield from note * is_output
    for line in lines[more:] if is_output else lines[: len(lines) - more]:
        tone = _DIFF_TONES.get(line[:1]) if listing.language == "diff" else None
        shown = shorten(line, _SENTENCE_CHARS)
        yield f"{indent}  | {styled(shown, tone) if tone else shown}"
    yield from note * (not is_output)
