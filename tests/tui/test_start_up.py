"""Putting off the libraries' own imports changes nothing but the time."""

import subprocess
import sys


def after_start_up(script):
    start = "import sys\nfrom tui.cli.start_up import import_libraries\nimport_libraries()\n"
    subprocess.run([sys.executable, "-c", start + script], check=True)


def test_what_is_put_off_is_not_imported():
    after_start_up("assert not {'inspect', 'ipaddress', 'typing_extensions'} & set(sys.modules)")


def test_the_libraries_still_get_it_when_they_come_to_need_it():
    after_start_up("""
import dataclasses, msgspec, orjson, urllib.parse
class Documented(msgspec.Struct):
    '''One line.'''
assert msgspec.json.schema(Documented)["$defs"]["Documented"]["description"] == "One line."
Point = dataclasses.make_dataclass("Point", [("x", int)])
assert Point.__doc__ == "Point(x: int)" and orjson.dumps(Point(1)) == b'{"x":1}'
assert urllib.parse.urlsplit("http://[::1]:80/").hostname == "::1"
""")


def test_later_imports_get_the_real_modules():
    after_start_up("""
import inspect, textwrap, typing_extensions
assert all(type(one) is type(sys) for one in (inspect, textwrap, typing_extensions))
import_libraries()
assert sys.modules["inspect"] is inspect and sys.modules["typing_extensions"] is typing_extensions
""")


def test_textual_still_gets_what_is_put_off():
    after_start_up("""
from tui.cli.start_up import import_textual
import_textual()
assert not {'textual.command', 'textual.validation', 'rich.table', '_colorize', 'ssl'} & set(sys.modules)
import textual.app, traceback
assert traceback.format_exception(KeyError("a"))[-1] == "KeyError: 'a'\\n"
assert type(textual.app.SimpleProvider(None, [])).__module__ == "textual.command"
""")


def test_help_is_not_set_up_unless_it_is_asked_for():
    after_start_up("""
from tui.cli.parser import COMMANDS, parse
assert [parse([name, *["text"] * (name == "search")])[0] for name in COMMANDS] == list(COMMANDS)
assert "_colorize" not in sys.modules
""")
