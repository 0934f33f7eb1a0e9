"""The words in which servers describe each kind of fault."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


OVERFLOW = _any_of(
    r"context[ _-]?(length|size|window|limit|overflow)|exceeds? (the )?(model's |available )?context\b",
    r"(prompt|input|messages?|conversation|request)\b"
    r"(?!.{0,30}\b(took|tak|wait|ran\b)).{0,30}\btoo (long|large)",
    r"(request|prompt|input)_too_(long|large)|string_above_max_length",
    r"too many (input |prompt |total )?tokens",
    r"(input|prompt).{0,40}(exceed|longer than).{0,40}(maximum|token|length)",
    r"max(imum)?[ _](model|seq(uence)?|prompt|input)[ _]len",
    r"inputs.{0,40}must (be <=|have less than)",
    r"reduce the length of the (messages|prompt)|exceeded model token limit",
)
FILTERED = _any_of(
    r"content[ _-]?(filter|policy|management|moderation)|block_?reason|inappropriate content",
    r"ResponsibleAIPolicy|prohibited[ _]content|data_?inspection_?failed|guardrail|content exists risk",
    r"(blocked|flagged|rejected|violat).{0,60}(safety|moderation|usage polic)",
    r"(safety|moderation).{0,60}(block|flag|reject)",
)
# A server error is a block only if it says that something was blocked.
BLOCKED = _any_of(r"blocked|flagged|violat|was filtered|prohibited|inappropriate|triggering")
# The filter itself is broken or wrongly set up, which says nothing about the content.
_FILTER = r"(filter|moderation|guardrail|safety|content[ _-]policy)"
_NEAR = r'[^."]{0,40}'
FILTER_DOWN = _any_of(
    rf"{_FILTER}{_NEAR}(unavailable|timed?[ _]?out|is down|unreachable|overloaded|internal error)",
    rf"{_FILTER}{_NEAR}(not (available|respond)|failed to (respond|run|load|start))",
    rf"(unable|failed|could not|cannot|error|timeout)( to)? (reach|call|connect|contact){_NEAR}{_FILTER}",
    r"contents? (is|are|was|were) not filtered",
)
FILTER_MISUSED = _any_of(
    rf"{_FILTER}{_NEAR}(is invalid|not (found|exist|configured|enabled|supported))",
    rf"not authori[sz]ed to perform{_NEAR}{_FILTER}",
    rf"(unknown|invalid|unsupported|unrecogni[sz]ed) (param|field|arg){_NEAR}{_FILTER}",
)
LIMIT_REACHED = _any_of(
    r"(output limit|max_\w*tokens|max(imum)? (completion|output) tokens) (was |were |has been )?reached"
)
BAD_SAMPLE = _any_of(r"json_validate_failed|output_parse_failed|failed to (generate|validate) json")
# Words that leave no doubt, even beside a Retry-After header.
BROKE = _any_of(
    r"insufficient[ _](quota|funds|credits?|balance)|billing[ _](hard[ _]limit|not[ _]active)",
    r"quotaId\W+\w*PerDay|arrearage",
)
SPENT = _any_of(
    r"(credits?|balance|funds)\b.{0,40}(too low|spent|exhausted|depleted|insufficient|run out|used up|empty)",
    r"\b(no|out of|requires more|enough|all( of)? (your|its|available)) (credits?|funds)|payment required",
    r"(spend(ing)?|billing)[ _](limit|cap)|budget.{0,15}(exceeded|exhausted)|exceeded.{0,15}budget",
)
QUOTA = _any_of(
    r"exceeded your current quota|usage limit|key limit exceeded", r"per[ _-]?(day|month)|daily|monthly"
)
BRIEF = _any_of(r"(per[ _-]?|/|this )(min|sec)|\b[RT]PM\b|concurren")
THROTTLED = _any_of(r"rate[ _-]?limit|too many requests|throttl")
BAD_KEY = _any_of(
    r"(invalid|incorrect|missing|expired|wrong|no)[ _](x-)?api[ _-]?key|authentication[ _](error|failed)",
    r"api[ _-]?key.{0,20}(invalid|not valid|expired|missing|not recogni)|unauthori[sz]ed|unauthenticated",
    r"security token.{0,40}(invalid|expired)",
    r"(invalid|expired) (access |bearer |auth )token|invalid credentials",
)
NO_MODEL = _any_of(
    r"model.{0,80}(not[ _]found|not exist|n't exist|decommissioned)|DeploymentNotFound",
    r"(unknown|invalid|no such|not a valid)[ _]model|no model named|model identifier is invalid",
)
# One request that is larger than the whole allowance for a minute.
NEVER_FITS = re.compile(r"request too large.*?limit:? (\d+), requested:? (\d+)", re.IGNORECASE)
SECONDS = {"ms": 0.001, "millis": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0}
DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|millis|s|m|h)[a-z]* ?", re.IGNORECASE)
WAIT = _any_of(
    rf"(?:try again in|try again after|retry in|retry after|retryDelay\W+) ?((?:{DURATION.pattern})+)"
)
