"""Coverage-guided fuzzing: python -m tests.tools.fuzz TARGET SECONDS [SEED_FILE ...]

TARGET is `framing`, an agent's name for its records, or `database` for OpenCode's rows.
An input that breaks a promise is saved under build/fuzz/. Make a test of it.
"""

import sys
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["meter_core", "tui"]):
    from meter_core.agents.claude_code import reader  # noqa: F401 (loaded here to be instrumented)
    from meter_core.agents.codex import reader as _codex  # noqa: F401
    from meter_core.agents.dsh import reader as _dsh  # noqa: F401
    from meter_core.agents.opencode import reader as _opencode, stream  # noqa: F401
    from meter_core.agents.pi import reader as _pi  # noqa: F401
    from tests.tools.fuzz import rows, targets

name, seconds, *extra = sys.argv[1:]
corpus = Path("build/fuzz") / name
corpus.mkdir(parents=True, exist_ok=True)
seeds = rows.seeds() if name == "database" else targets.seeds(name)
for number, data in enumerate([*seeds, *(Path(path).read_bytes() for path in extra)]):
    (corpus / f"seed-{number}").write_bytes(data)


def mutate(data, max_size, seed):
    random = Random(seed)
    if name == "framing" or random.random() < 0.2:
        return atheris.Mutate(data, max_size)
    return targets.restructure(data, random)[:max_size]


flags = [f"-max_total_time={seconds}", "-max_len=40000", "-timeout=10", f"-artifact_prefix={corpus}-"]
target = {"framing": targets.framing, "database": rows.database}.get(name, targets.records)
atheris.Setup([sys.argv[0], str(corpus), *flags], target, custom_mutator=mutate)
atheris.Fuzz()
