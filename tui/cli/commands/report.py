"""`ctxtop report`: the figures now."""

import sys
from argparse import Namespace
from importlib import import_module

from meter_core import Family, open_log

from ..output.json import write_json
from .common import damage, locate, options, read, redactor


def run(given: Namespace) -> int:
    source, redact = locate(given, given.session), redactor(given)
    if given.at is None:
        form = "csv" if given.csv else "json" if given.json else "text"
        logged = read(given, source, meanwhile=lambda: import_module(f"..output.report_{form}", __package__))
    else:
        logged = open_log(source, at=given.at, **options(given))
    snapshot = redact(logged)
    if given.csv:
        from ..output.report_csv import write_csv

        write_csv(snapshot, given.cost)
        return damage(snapshot)
    past = given.at is not None and given.at < snapshot.revision
    until = snapshot.activity.since if past else None
    relatives = redact(Family(source, until=until, **options(given)).refresh(logged.session))
    if given.json:
        from ..output.report_json import report

        write_json(
            report(snapshot, None if given.redact else source, relatives, given.cost),
            indent=sys.stdout.isatty(),
        )
    else:
        from ..output.report_text import print_report

        print_report(snapshot, relatives, given.cost, past)
    return damage(snapshot, relatives)
