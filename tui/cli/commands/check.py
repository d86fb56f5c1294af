"""`ctxtop check`: budgets, for CI."""

import sys
from argparse import Namespace

from meter_core import Family, LogError

from ...text.formats import folder
from ...text.safe import clean
from ..budgets import BUDGETS, judge
from ..exit_codes import BROKEN, DAMAGED, FINE, UNABLE
from ..output.json import SCHEMA, Json, log_text, path_text, session_json, write_json
from ..stdin import named
from .common import complain, damage, locate, options, read

_WORDS = {FINE: "ok", BROKEN: "BROKEN", UNABLE: "UNKNOWN"}


def run(given: Namespace) -> int:
    budgets = {
        name: limit for name in BUDGETS if (limit := getattr(given, name.replace("-", "_"))) is not None
    }
    if not budgets:
        raise LogError("check needs a budget, such as --max-occupancy 60; see ctxtop check --help")
    codes, judged = set(), list[Json]()
    for name in given.sessions or [None]:
        try:
            source = locate(given, name, parents=False)
            snapshot = read(given, source)
        except LogError as error:
            complain(str(error))
            codes.add(UNABLE)
            judged.append({"session": None, "error": log_text(named(str(error))), "budgets": []})
            continue
        relatives = Family(source, **options(given)).refresh(snapshot.session)
        verdicts = judge(budgets, snapshot, relatives)
        if not given.json:
            print(clean(f"{'session':<8}{folder(path_text(source))}"))
            for budget, verdict in verdicts.items():
                print(clean(f"{_WORDS[verdict.code]:<8}--{budget}: {verdict.text}"))
        rows = [
            {"budget": budget, "verdict": _WORDS[one.code].lower(), "text": log_text(one.text)}
            for budget, one in verdicts.items()
        ]
        judged.append({"session": session_json(snapshot, source), "error": None, "budgets": rows})
        codes |= {damage(snapshot, relatives), *(verdict.code for verdict in verdicts.values())}
    code = next((code for code in (BROKEN, UNABLE, DAMAGED) if code in codes), FINE)
    if given.json:
        write_json({"schema": SCHEMA, "ok": code == FINE, "sessions": judged}, indent=sys.stdout.isatty())
    return code
