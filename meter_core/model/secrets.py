"""Hides what looks like a credential. A label can be cut anywhere, so the start of one is enough."""

import re
from functools import cache

MASK = "•••"
_NAME = r"(?:token|secret|pass(?:w(?:or)?d|phrase)|(?:api|access)-?key|credentials?|[_-](?:pwd|pass|key))"
_VALUE = r"""(\\?"[^"\n]*|'[^'\n]*|[^\s"',;&]{4,})"""
_NO_WORD = r"(?=[\w-]{0,24}[A-Z0-9]|[\w-]{24})"  # After a prefix that ordinary names have too.
_RULES = (
    # What its issuer's prefix gives away.
    rf"\b(?:gh[pousr]_|github_pat_|glpat-|[rs]k_(?:live|test)_|xox[abeprs]-|AIza|ya29\.|"
    rf"(?:sk-|hf_|npm_|pypi-){_NO_WORD})([\w.-]{{8,}}|[\w.-]*$)",
    r"\b(?:AKIA|ASIA)([A-Z0-9]{8,}|[A-Z0-9]*$)",
    r"\beyJ([\w.-]{12,})",
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----([^-]*)",
    # What its name or place does.
    rf"(?i:{_NAME}(?:\\?[\"'])? {{0,40}}[=:] {{0,40}}\s?){_VALUE}",
    rf"(?:TOKEN|SECRET|PASSWORD|_KEY)_[A-Z0-9_]{{1,30}} {{0,40}}[=:] {{0,40}}(?!\d+\b){_VALUE}",
    rf"(?i:(?:--[\w-]{{0,40}}?{_NAME}|_secret_access_key|_session_token|_authtoken) )([^\s=:-]\S*)",
    r"(?i:\b(?:bearer|authorization: ?(?:basic|token)) )([\w.+/=~-]{8,})",
    r"://[^\s/:@]{0,100}:([^\s/@]{1,200}(?=@)|[^\s/@\d][^\s/@]{0,200}$)",
    r"(?: -u| --user) ?[^\s:]{1,100}:(?!\d+(?!\S))(\S+)",
    # A whole line of a key in base64, or any long run of letters of both cases and digits.
    r"(?m:^(?=[a-z0-9+/]{0,76}[A-Z])(?=[A-Za-z+/]{0,76}\d)([A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6}){0,2})(?=\r?$))",
    r"(?<![\w+])(?=[\w+]{0,200}[a-z])(?=[\w+]{0,200}[A-Z])(?=(?:[A-Za-z_+]{0,200}\d){3})([A-Za-z0-9+]{32,})",
)
# Only for some programs is -p a password. This spans other options, so it is a pass of its own.
_AFTER_A_PROGRAM = (
    r"\b(?:mysql|mariadb)[^|;&\n]{0,200}? -p([^\s-]\S*)",
    r"\b(?:sshpass|(?:docker|podman|registry|az|oc) login)\b[^|;&\n]{0,200}? -p ?([^\s-]\S*)",
)
# Most text has nothing that a rule needs, and finding that out is far quicker than trying the rules.
_SUSPECT = re.compile(
    r"gh[pousr]_|github_pat_|glpat-|sk-|k_live_|k_test_|xox|hf_|npm_|pypi-|aiza|ya29|akia|asia|eyj|"
    r"(?:token|secret|pass|key|credential|pwd)[\w\\\"']{0,40} {0,40}[=:]|_key |_(?:auth)?token |"
    r"bearer|authorization|://| -[up]|--"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/]{32}")


def masked(text: str) -> str:
    if _SUSPECT.search(text.lower()) or _LONG_RUN.search(text):
        for rules in _passes():
            text = rules.sub(_hide, text)
    return text


@cache
def _passes() -> list[re.Pattern[str]]:
    return [re.compile("|".join(rules)) for rules in (_RULES, _AFTER_A_PROGRAM)]


def _hide(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found[0] if start == end else found.string[found.start() : start] + MASK
