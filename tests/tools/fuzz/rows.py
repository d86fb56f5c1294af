"""The fuzzer's target for OpenCode's tables. An input has a row on each line, as JSON."""

import json
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from meter_core import LogError, Source, open_log, read_text
from meter_core.agents.agent import records_of
from tests.support.generate import opencode_session
from tests.support.log import line
from tests.support.opencode import VERSIONS

from .targets import records

SCHEMA = "".join(version.schema for version in VERSIONS.values())


def seeds():
    for seed in range(20):
        log = opencode_session(seed, 1 + seed % 2, steps=3)
        with closing(sqlite3.connect(":memory:")) as connection:
            log.create(connection)
            log.commit(connection)
            connection.row_factory = sqlite3.Row
            tables = [
                row["name"]
                for row in connection.execute("select name from sqlite_master where type = 'table'")
            ]
            yield b"".join(
                line({"table": table, "row": {key: _parsed(value) for key, value in dict(row).items()}})
                for table in tables
                for row in connection.execute(f"select * from {table}")
            )


def database(data):
    """No row makes reading fail, other than with a message; and every part's text can be fetched."""
    with tempfile.TemporaryDirectory() as folder:
        source = Source(str(Path(folder) / "opencode.db"), "ses_a")
        with closing(sqlite3.connect(source.path)) as connection, connection:
            connection.executescript(f"pragma synchronous = off; begin; {SCHEMA} commit;")
            for text in data.split(b"\n"):
                with suppress(
                    sqlite3.Error, ValueError, TypeError, LookupError, AttributeError, OverflowError
                ):
                    _insert(connection, **json.loads(text))
        try:
            snapshot = open_log(source)
        except LogError:
            return
        for part in snapshot.nodes.parts():
            read_text(part)
        records(b"\n".join(records_of(source).all()))


def _parsed(value):
    return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value


def _insert(connection, table, row):
    if all(name.isidentifier() for name in (table, *row)):
        values = [json.dumps(one) if isinstance(one, dict | list) else one for one in row.values()]
        connection.execute(
            f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})", values
        )
