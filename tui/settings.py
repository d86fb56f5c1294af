"""The settings file. It is optional, options win over it, and ctxtop never writes it."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from platformdirs import user_cache_dir, user_config_path

from meter_core import LogError, Model

_PLAINER = {
    "Object contains unknown field": "there is no setting",
    "Object missing required field": "it needs",
    "Invalid enum value": 'it is "dark" or "light", not',
    " | null": "",  # TOML has none.
}


class Alerts(Struct, frozen=True, forbid_unknown_fields=True):
    occupancy: Annotated[float, Meta(ge=0)] | None = None  # A percentage of the window.
    within: Annotated[int, Meta(gt=0)] | None = None  # Tokens from the mark.
    compacted: bool = False
    finished: bool = False
    failed: bool = False
    silent: Annotated[int, Meta(gt=0)] | None = None  # Seconds that a tool has been running.
    command: tuple[str, ...] = ()


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    theme: Literal["dark", "light"] = "dark"
    status_format: str | None = None
    checkpoints: bool = True
    alerts: Alerts = Alerts()
    models: dict[str, Model] = {}


def cache_folder(settings: Settings) -> str | None:
    return user_cache_dir("ctxtop", appauthor=False) if settings.checkpoints else None


def settings_path() -> Path:
    return user_config_path("ctxtop", appauthor=False) / "settings.toml"


def read_settings() -> Settings:
    path = settings_path()
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError, NotADirectoryError:
        return Settings()
    except OSError as error:
        raise LogError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise LogError(f"{path} is not in UTF-8") from error
    import tomllib

    try:
        document = tomllib.loads(text)
        if isinstance(models := document.get("models"), dict):
            for name, model in models.items():  # One by one, so that a message can name it.
                _converted(model, Model, f'models."{name}".')
        return _converted(document, Settings, "")
    except (ValueError, RecursionError) as error:
        raise LogError(f"{path}: {error}") from error


def _converted[T](value: Any, kind: type[T], prefix: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        what, _, where = str(error).partition(" - at `$.")
        for theirs, ours in _PLAINER.items():
            what = what.replace(theirs, ours)
        where = (prefix + where.rstrip("`")).rstrip(".")
        raise ValueError(f"{where}: {what[0].lower()}{what[1:]}" if where else what) from error
