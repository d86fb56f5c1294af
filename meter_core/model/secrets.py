"""Hides what looks like a credential. A label can be cut anywhere, so the start of one is enough."""

import re

MASK = "•••"
_NAME = (
    r"[\w.-]{0,40}?"
    r"(?:token|secret|pass(?:w(?:or)?d|phrase)|(?:api|access|private)[_-]?key|credentials?|_(?:pwd|pass|key))"
)
_SECRETS = re.compile(
    "|".join(
        (
            # What its issuer's prefix gives away.
            r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[rs]k_(?:live|test)_|xox[abeprs]-|hf_|npm_|pypi-|AIza|ya29\.)(?P<a>[\w.-]{8,}|[\w.-]*$)",
            r"\b(?:AKIA|ASIA)(?P<b>[A-Z0-9]{8,})",
            r"\beyJ(?P<c>[\w.-]{12,})",
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?P<d>[^-]*)",
            # What its name or place does.
            rf"(?i:\b{_NAME}(?:\\?[\"'])?\s?[=:]\s?)(?P<e>\\?\"[^\"]*|'[^']*|[^\s\"',;&]{{4,}})",
            rf"(?i:--{_NAME} )(?P<f>[^\s-]\S*)",
            r"(?i:\b(?:bearer|authorization: ?(?:basic|token)) )(?P<g>[\w.+/=~-]{8,})",
            r"://[^\s/:@]{0,100}:(?P<h>[^\s/@]{1,200})(?=@)",
            r"(?: -u| --user) ?[^\s:]{1,100}:(?P<i>[^\s\d]\S*)",
            # A long run of letters of both cases and digits.
            r"(?<![\w+])(?=[\w+]*[a-z])(?=[\w+]*[A-Z])(?=(?:[A-Za-z_+]*\d){3})(?P<j>[A-Za-z0-9+]{32,})",
        )
    )
)


def masked(text: str) -> str:
    return _SECRETS.sub(_hide, text) if len(text) > 5 else text


def _hide(found: re.Match[str]) -> str:
    start, end = found.span(found.lastgroup or 0)
    return found[0] if start == end else found.string[found.start() : start] + MASK
