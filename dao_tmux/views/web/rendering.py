"""Fills the templates, which the page and the report share."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from dao_core.council.reports.evidence import account_of
from dao_core.council.reports.review_formats.comment import groups_markdown
from dao_core.markdown import as_text, fenced
from dao_core.text import counted, plain, shorten
from dao_core.turns.redaction import hide_keys
from dao_core.view.model import OUTPUT, Section
from dao_core.view.text import cost_text, duration
from dao_tmux.views.following import Follower
from dao_tmux.views.web.conversation import graph, threads
from dao_tmux.views.web.diffs import annotate, excerpt, patch_lines
from dao_tmux.views.web.prose import in_item, prose, with_code
from dao_tmux.views.web.timeline import timeline

STATIC = Path(__file__).with_name("static")


class Part(NamedTuple):
    """A piece of a page that is replaced as a whole."""

    id: str
    html: Markup


def _without_controls(value: object) -> object:
    return plain(value) if type(value) is str else value


def _date(time: str) -> str:
    """In the zone of the machine that serves the page. An imported time may be any text."""
    with suppress(ValueError, OverflowError):
        return f"{datetime.fromisoformat(time.replace('Z', '+00:00')).astimezone():%d %b %Y, %H:%M}"
    return time


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    finalize=_without_controls,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(
    prose=prose,
    in_item=in_item,
    hide_keys=hide_keys,
    date=_date,
    with_code=with_code,
    groups_markdown=groups_markdown,
    text=as_text,
    fenced=fenced,
    shorten=shorten,
    type_name=lambda value: type(value).__name__.lower(),
    # Only what can close neither a code span nor a table's cell is set as code in Markdown.
    is_command=re.compile(r"[\w ./-]+", re.ASCII).fullmatch,
    counted=counted,
    duration=duration,
    cost_text=cost_text,
    thousands="{:,}".format,
)


def render(template: str, **context: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(context))


_TEMPLATES.globals.update(
    render=render,
    graph=graph,
    threads=threads,
    annotate=annotate,
    excerpt=excerpt,
    patch_lines=patch_lines,
    account_of=account_of,
    timeline=timeline,
)


def context_of(follower: Follower, *, report: bool) -> dict[str, Any]:
    """A report holds everything. The page leaves out what is long until it is asked for."""
    view = follower.view
    return {
        "follower": follower,
        "view": view,
        "sections": [s for s in view.sections if s.blocks and not (report and s == OUTPUT)],
        "query": f"?run={follower.run}" if follower.run else "",
        "report": report,
    }


def section_part(follower: Follower, section: Section, *, report: bool = False) -> Part:
    context = context_of(follower, report=report)
    return Part(section.id, render("section.html", section=section, **context))


def parts_of(follower: Follower, *, report: bool = False) -> list[Part]:
    context = context_of(follower, report=report)
    return [
        Part("head", render("header.html", **context)),
        Part("contents", render("contents.html", **context)),
        *(section_part(follower, section, report=report) for section in context["sections"]),
    ]
