"""A review as Markdown that fits in one comment on a pull request."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from dao_core.council.reports.evidence import Account, Group, Listing, account_of, groups_of
from dao_core.council.reports.verdict_words import (
    NOTHING_TO_REVIEW,
    failed_checks,
    people_of,
    proceedings_of,
    reason_of,
    verdict_of,
)
from dao_core.council.state.result import Result
from dao_core.markdown import as_text, as_text_with_code, fenced
from dao_core.review.findings import Finding
from dao_core.text import counted, shorten

MAX_COMMENT_BYTES = 65_000
"""GitHub takes 65,536 characters. No way of counting them gives more than there are bytes."""
_PART_BYTES = 8000
"""For each list around the findings, so that none can crowd them out."""
_FRAME_BYTES = 1000
"""For the headings of the groups, and the count of what is left out."""
_SENTENCE_CHARS, _BRIEF_CHARS, _LISTING_CHARS = 1000, 120, 4000


def as_markdown(result: Result | None, max_bytes: int = MAX_COMMENT_BYTES) -> str:
    if not result:
        return f"## Council review\n\n{NOTHING_TO_REVIEW}"
    head = [f"## Council review: {verdict_of(result)}", _text(result.title, 400)]
    head += [_text(reason_of(result), 400), *_fitting(f"> {_text(s)}" for s in people_of(result))]
    head += [f"To settle it: `{result.next}`"] if result.next else []
    head += _fitting(f"> {_text(warning)}" for warning in result.warnings)
    head += _fitting(_listing(check, 1500) for check in failed_checks(result))
    if result.fail_on:
        foot = ["### Seats", "\n".join(_fitting(f"- {_text(s)}" for s in proceedings_of(result)))]
    else:
        foot = ["### Votes", "\n".join(_fitting(_vote_rows(result), 2 * _PART_BYTES))]
    room = max_bytes - _FRAME_BYTES - sum(map(_size, [*head, *foot]))
    return "\n\n".join([*head, *_findings(result, room), *foot])


def finding_markdown(finding: Finding, fix_block: str | None = None) -> str:
    """For a comment at its line. `fix_block` is Markdown that takes the place of the fix's diff."""
    account = account_of(finding)
    account = account._replace(evidence=_fitting(account.evidence))
    if not (fix_block and account.fix):
        return _in_full(account, _SENTENCE_CHARS, _LISTING_CHARS)
    text = _in_full(account._replace(fix=None), _SENTENCE_CHARS, _LISTING_CHARS)
    return f"{text}\n\n{_text(account.fix.caption)}:\n\n{fix_block}"


def groups_markdown(groups: Sequence[Group]) -> str:
    """Every finding in full, for a page that has no limit."""
    return "\n\n".join(_group(g, [_in_full(a) for a in g.accounts]) for g in groups)


def _findings(result: Result, room: int) -> Iterator[str]:
    """As many as fit in half of the room get a line. The rest of it tells the worst in full."""
    groups = groups_of(result.findings)
    accounts = [account for group in groups for account in group.accounts]
    entries = [_in_brief(account) for account in accounts]
    entries = entries[: _how_many_fit(entries, room // 2)]
    room -= sum(map(_size, entries))
    abridged = 0
    for index, brief in enumerate(entries):
        full = _in_full(accounts[index], _SENTENCE_CHARS, _LISTING_CHARS)
        if (more := _size(full) - _size(brief)) > room:
            abridged += 1
        else:
            entries[index], room = full, room - more
    left_out = len(accounts) - len(entries)
    for group in groups:
        own, entries = entries[: len(group.accounts)], entries[len(group.accounts) :]
        yield _group(group, own)
    if abridged or left_out:
        yield (
            f"To fit in one comment, of {counted(len(accounts), 'finding')} {abridged} are cut "
            f"short and {left_out} left out. `dao report {result.proposal_id}` has them all."
        )


def _group(group: Group, entries: Sequence[str]) -> str:
    if group.folded:
        return "\n\n".join([f"<details><summary>{group.title}</summary>", *entries, "</details>"])
    if group.accounts[0].status:
        return "\n\n".join([f"### {group.title}", *entries])
    return f"### {group.heading}\n\n" + "\n".join(entries)


def _in_brief(account: Account) -> str:
    finding = account.finding
    claim = f"{_text(finding.place, _BRIEF_CHARS)} {_text(account.headline, _BRIEF_CHARS)}".strip()
    id = f" ({_text(finding.id)}, {finding.status})" if finding.id and finding.status else ""
    return f"- **{_text(finding.severity)}** {claim}{id}"


def _in_full(account: Account, chars: int | None = None, listing_chars: int | None = None) -> str:
    finding = account.finding
    head = f"**{_text(finding.severity)}** {_text(finding.place, chars)}".rstrip()
    remedies = [_listing(listing, listing_chars) for listing in account.remedies]
    if not finding.status:
        who = _text(", ".join([*finding.agents, *account.tags]), chars)
        said = (f"  - {_text(text, chars)}" for text in account.wordings)
        return "\n".join([f"- {head} ({who})", *said, *(f"\n{each}\n" for each in remedies)])
    facts = [_text(" · ".join(account.labels)), *(_said(s, chars) for s in account.evidence)]
    blocks = [f"{head}: {_said(account.headline, chars)}", "\n".join(f"- {f}" for f in facts)]
    if account.proof:
        proof = (_listing(listing, listing_chars) for listing in account.proof)
        blocks += ["<details><summary>The proof</summary>", *proof, "</details>"]
    return "\n\n".join(blocks + remedies)


def _listing(listing: Listing, chars: int | None) -> str:
    caption, text = _text(listing.caption), listing.text
    if chars and len(text) > chars:
        is_output = listing.language == "text"
        caption += f" (the {'last' if is_output else 'first'} {chars:,} characters)"
        text = text[-chars:] if is_output else text[:chars]
    return f"{caption}:\n\n{fenced(text, listing.language)}"


def _vote_rows(result: Result) -> Iterator[str]:
    yield "| Seat | Vote | Reasoning |\n|---|---|---|"
    for vote in result.people:
        yield f"| {_text(vote.by, 100)} (a person) | {vote.position} | {_text(vote.reasoning)} |"
    chars = max(_BRIEF_CHARS, _PART_BYTES // len(result.ballots))
    for turn in result.ballots:
        why = turn.error.message if turn.error else turn.reasoning or ""
        yield f"| {_text(turn.agent_id)} | {turn.vote or 'no vote'} | {_text(why, chars)} |"


def _fitting(entries: Iterable[str], room: int = _PART_BYTES) -> list[str]:
    listed = list(entries)
    kept = listed[: _how_many_fit(listed, room)]
    more = len(listed) - len(kept)
    return [*kept, f"And {more} more, which `dao show` has."] if more else kept


def _how_many_fit(entries: Sequence[str], room: int) -> int:
    return sum(size <= room for size in accumulate(map(_size, entries)))


def _size(block: str) -> int:
    return len(block.encode()) + len("\n\n")


def _said(text: str, chars: int | None) -> str:
    return as_text_with_code(shorten(text, chars or len(text)))


def _text(text: str, chars: int | None = _SENTENCE_CHARS) -> str:
    return as_text(shorten(text, chars or len(text)))
