"""Hides what looks like a credential. A label can be cut anywhere, so the start of one is enough."""

import re
from functools import cache

MASK = "•••"
_NAME = r"(?:token|secret|pass(?:w(?:or)?d|phrase)|(?:api|access)-?key|credentials?|[_-](?:pwd|pass|key))"
_RULES = (
    # What its issuer's prefix gives away.
    r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[rs]k_(?:live|test)_|xox[abeprs]-|hf_|npm_|pypi-|AIza|ya29\.)"
    r"([\w.-]{8,}|[\w.-]*$)",
    r"\b(?:AKIA|ASIA)([A-Z0-9]{8,}|[A-Z0-9]*$)",
    r"\beyJ([\w.-]{12,})",
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----([^-]*)",
    # What its name or place does.
    rf"(?i:{_NAME}(?:\\?[\"'])?\s?[=:]\s?)(\\?\"[^\"]*|'[^']*|[^\s\"',;&]{{4,}})",
    rf"(?i:--[\w-]{{0,40}}?{_NAME} )([^\s-]\S*)",
    r"(?i:\b(?:bearer|authorization: ?(?:basic|token)) )([\w.+/=~-]{8,})",
    r"://[^\s/:@]{0,100}:([^\s/@]{1,200}(?=@)|[^\s/@\d][^\s/@]{0,200}$)",
    r"(?: -u| --user) ?[^\s:]{1,100}:([^\s\d]\S*)",
    # A long run of letters of both cases and digits.
    r"(?<![\w+])(?=[\w+]{0,200}[a-z])(?=[\w+]{0,200}[A-Z])(?=(?:[A-Za-z_+]{0,200}\d){3})([A-Za-z0-9+]{32,})",
)
# Most text has nothing that a rule needs, and finding that out is far quicker than trying the rules.
_SUSPECT = re.compile(
    r"gh[pousr]_|github_pat_|glpat-|sk-|k_live_|k_test_|xox|hf_|npm_|pypi-|aiza|ya29|akia|asia|eyj|"
    r"token|secret|pass|key|credential|_pwd|bearer|authorization|://| -u| --user"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+]{32}")


def masked(text: str) -> str:
    suspect = _SUSPECT.search(text.lower()) or _LONG_RUN.search(text)
    return _rules().sub(_hide, text) if suspect else text


@cache
def _rules() -> re.Pattern[str]:
    return re.compile("|".join(_RULES))


def _hide(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found[0] if start == end else found.string[found.start() : start] + MASK
