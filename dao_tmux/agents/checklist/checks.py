"""What the checklist looks for in a proposal. Patterns match whole words of lower-case text."""

import re
from functools import cache
from typing import NamedTuple


class Check(NamedTuple):
    name: str
    field_of: str
    """The seat that knows this subject best, and is asked about it."""
    remedy: str
    topic: str
    """Names the subject in a heading, a label, a role or a question."""
    wording: str
    """Supplies it in running text."""
    substitute: str = ""
    """Supplies it indirectly. Other seats accept this only once a peer points it out."""
    trigger: str = ""
    """If set, the check applies only to a proposal that says this."""
    needs_figure: bool = False
    fewest_words: int = 2


@cache
def words(pattern: str) -> re.Pattern[str]:
    """Compile on first use: a seat needs only a few of the patterns."""
    return re.compile(rf"\b(?:{pattern})\b")


PROBLEM = Check(
    "problem statement",
    "strategist",
    "say what goes wrong today",
    topic="problems?|motivation|why|background|context|rationale|purpose",
    wording="the problem|today|currently|at present|suffers?|complain(?:s|ts?)?|pain",
    substitute="because|so that|too (?:slow|long|many|often)",
)
BENEFICIARY = Check(
    "beneficiary",
    "strategist",
    "say who is better off",
    topic="users?|customers?|audience|benefits?|impact|value",
    wording="users?|customers?|developers|engineers|operators|contributors|maintainers|merchants",
)
METRIC = Check(
    "success metric",
    "strategist",
    "give a number that will show that it worked",
    topic="success|metrics?|goals?|kpis?|targets?|outcomes?",
    wording="success|succeeds if|targets?|goal is|aims? (?:for|to)|kpi|slo",
    substitute="(?:cut|reduce|raise|drop|fall|rise)s? .{0,60}(?:to|by|under|below|above)",
    needs_figure=True,
)
EVIDENCE = Check(
    "evidence",
    "researcher",
    "cite a measurement, an incident or a prototype",
    topic="evidence|research|measurements?|benchmarks?|findings|claims?|prior (?:art|work)",
    wording="measured|benchmarked|profiled|surveyed|prototyped|post-?mortem|according to"
    "|(?:logs|data|traces|benchmarks?|profiles?|survey|prototype|experiment) show(?:s|ed)?",
    substitute=r"\d{1,9} (?:\w+ )?(?:tickets|incidents|reports|outages)|last (?:month|quarter)",
)
ALTERNATIVES = Check(
    "comparison of alternatives",
    "researcher",
    "name another option and why it lost",
    topic="alternatives?|options|trade-?offs?",
    wording="alternatives?|alternatively|we (?:also )?(?:considered|rejected)|ruled out",
    substitute="instead of|rather than|compared (?:to|with)",
)
DESIGN = Check(
    "design",
    "architect",
    "say which parts change, and how",
    topic="design|approach|architecture|solution|implementation|proposal|proposed changes?|how",
    wording="(?:add|introduce|replace|move|split|store|extract|put|build|wrap|cache)s? .{0,80}"
    "(?:modules?|services?|queues?|tables?|endpoints?|workers?|cache|library|layer|api|jobs?)",
    fewest_words=5,
)
MIGRATION = Check(
    "migration plan",
    "architect",
    "say what happens to existing data",
    topic="migrations?|backfill|schemas?",
    wording="migration (?:plan|script|runs|is|adds|copies)|backfill(?:s|ed)?|dual[- ]writes?"
    "|existing (?:rows|data|records) (?:are|is|will)",
    substitute="starts? empty|nullable|additive",
    trigger="(?:add|drop|renam|alter|chang|remov|delet|split|merg|mov|migrat|convert|new)\\w{0,4} "
    ".{0,40}(?:columns?|tables?|schemas?|databases?|(?:file|storage|data) format)|schema changes?",
)
COMPATIBILITY = Check(
    "compatibility plan",
    "architect",
    "say what happens to existing callers",
    topic="compatibility|deprecation|versioning|apis?",
    wording="backwards?[- ]compatib(?:le|ility)|deprecation (?:period|notice|warning)"
    "|(?:existing|old) (?:clients|callers) (?:keep|continue|still|are unaffected)",
    substitute="versioned|unchanged",
    trigger="breaking changes?|(?:chang|remov|renam|replac|drop)\\w{0,4} .{0,40}"
    "(?:apis?|endpoints?|protocol|public interface)",
)
RISKS = Check(
    "risk analysis",
    "critic",
    "say what can go wrong and what limits the damage",
    topic="risks?|failures?|drawbacks?|downsides?|mitigations?|go wrong|reliability",
    wording="risks? (?:is|are|that|of)|mitigat(?:e|es|ed|ion)|worst case|failure modes?"
    "|if .{1,60} (?:fails|crashes|is down)",
    substitute="falls? back|retried|idempotent",
    fewest_words=3,
)
SECURITY = Check(
    "security review",
    "critic",
    "say how access and sensitive data are protected",
    topic="security|privacy|threats?|vulnerabilit(?:y|ies)|compliance",
    wording="security review|threat model|encrypted|least privilege|redacted|hashed"
    "|access is (?:limited|restricted)",
    substitute="read-only|rotated|short-lived|allowlist",
    trigger="security-change|auth|authentication|authori[sz]ation|oauth|sso|log-?in|passwords?"
    "|tokens?|secrets?|credentials?|permissions?|personal data|pii|payments?|api keys?|uploads?",
)
COST = Check(
    "cost estimate",
    "prioritizer",
    "estimate the work or the running cost",
    topic="costs?|effort|estimates?|budget|timeline|resources",
    wording=r"costs?|estimated?|effort|budget|(?:engineer|person)[- ](?:day|week|month)s?"
    r"|(?:days?|weeks?|months?) of work",
    substitute=r"sprints?|(?:will|should) take|lines of code",
    needs_figure=True,
)
SCOPE = Check(
    "scope limit",
    "spec-writer",
    "say what is left out",
    topic="scope|non-?goals?|not included",
    wording="(?:out of|not in|in) scope|non-?goals?|limited to|(?:does|will) not (?:cover|touch)",
    substitute="(?:stays?|remains?) (?:as|the same|unchanged)|applies only",
    fewest_words=1,
)
ACCEPTANCE = Check(
    "acceptance criteria",
    "spec-writer",
    "list what must be true when it is done",
    topic="acceptance|done when|definition of done|requirements?|specifications?",
    wording="acceptance criteria|(?:done|complete|accepted) when|given .{1,80} when .{1,80} then",
    substitute="must (?:return|show|reject|accept|finish)",
    fewest_words=3,
)
TESTS = Check(
    "test plan",
    "delivery",
    "say which tests will cover it",
    topic="tests?|testing|verification|validation|qa",
    wording="(?:unit|integration|end-to-end|e2e|load|regression|contract|new|add|write) tests?"
    "|tests? (?:will )?(?:covers?|checks?|verif(?:y|ies))|test plan|tested",
    substitute="dry[- ]run|shadow mode|replay(?:s|ed)?|in staging",
)
ROLLBACK = Check(
    "rollback plan",
    "delivery",
    "say how to undo it",
    topic="roll(?:ing)?[- ]?backs?|back-?out|revert(?:ing)?|undo|reversibility",
    wording="roll(?:s|ed|ing)?[- ]?(?:it )?back|revert(?:s|ed|ing)?|undo(?:ne)?|back out",
    substitute="feature flag|kill switch|(?:turn|switch)(?:s|ed|ing)? (?:\\w+ ){0,2}off",
)
ROLLOUT = Check(
    "rollout plan",
    "delivery",
    "say in which steps it ships",
    topic="roll[- ]?out|release|deploy(?:ment)?|launch|phases",
    wording="roll(?:s|ed|ing)?[- ]?(?:it )?out|canary|staged|gradually|in (?:phases|stages)",
)
MONITORING = Check(
    "monitoring",
    "delivery",
    "say which signal would reveal trouble",
    topic="monitoring|observability|alerts?|alerting|operations",
    wording="monitor(?:s|ed|ing)?|alerts?|dashboards?|pages the",
)
OWNER = Check(
    "owner",
    "delivery",
    "name the team or role that answers for it",
    topic="owners?|ownership|dri|responsible|assignee",
    wording="owned by|owns|will own|owner is|(?:is|are) responsible for|maintained by|led by",
    fewest_words=1,
)

CHECKS = (
    *(PROBLEM, BENEFICIARY, METRIC, EVIDENCE, ALTERNATIVES, DESIGN, MIGRATION, COMPATIBILITY),
    *(RISKS, SECURITY, COST, SCOPE, ACCEPTANCE, TESTS, ROLLBACK, ROLLOUT, MONITORING, OWNER),
)


def checks_named_in(text: str) -> list[Check]:
    lowered = text.lower()
    return [c for c in CHECKS if c.name in lowered or words(c.topic).search(lowered)]
