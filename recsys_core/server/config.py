"""How the server was started: its environment, Streamlit's secrets and `recsys app`'s flags."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import streamlit as st
from streamlit import config

from recsys_core.errors import InputError
from recsys_core.files import expanded

PASSWORD, PUBLIC, DEMO = "RECSYS_PASSWORD", "RECSYS_PUBLIC", "RECSYS_DEMO"
MISPLACED_PASSWORD = re.compile(r"password|(.*\.)?recsys.?password(\..*)?", re.IGNORECASE)
ADVICE = (
    "To serve other machines, set RECSYS_PASSWORD in the environment or in "
    ".streamlit/secrets.toml. RECSYS_PUBLIC=true lets anyone in, and RECSYS_DEMO=true also keeps "
    "them apart. Then start the app again."
)


@dataclass(frozen=True)
class ServerConfig:
    password: str = field(repr=False)  # set when a team is served
    data_folder: Path | None
    workers: int | None
    ray: str | None
    public: bool = False
    plugins: tuple[Path, ...] = ()
    demo: bool = False
    # Streamlit reloads secrets into the environment, and the gate and the pages must not disagree.
    in_force: ClassVar["ServerConfig | None"] = None

    @classmethod
    def from_environment(cls) -> "ServerConfig":
        if cls.in_force:
            return cls.in_force
        given = {n: value for n in (PASSWORD, PUBLIC, DEMO) if (value := os.environ.get(n))}
        values = _secrets() | given  # in this order: reading the secrets overwrites the environment
        password = values.get(PASSWORD)
        if password is None:
            for key in filter(MISPLACED_PASSWORD.fullmatch, _keys(values)):
                raise InputError(
                    f"secrets.toml has {key!r}, which is not read. "
                    f"Name the app's password {PASSWORD}, and put it above every [section]."
                )
        elif not (password and isinstance(password, str)):
            raise InputError(f"{PASSWORD} in secrets.toml must be text in quotes, and not empty.")
        public, demo = (_is_on(name, values) for name in (PUBLIC, DEMO))
        folder, workers = (os.environ.get(f"RECSYS_{n}") for n in ("DATA_FOLDER", "WORKERS"))
        # With no password, any account on this machine gets in, and so does a plain tunnel.
        folder = folder or (None if password or public or demo else ".")
        return cls(
            password or "",
            real_path(folder) if folder else None,
            int(workers) if workers else None,
            os.environ.get("RECSYS_RAY"),
            public or demo,
            demo=demo,
        )

    @property
    def serves_others(self) -> bool:
        return bool(self.password) or self.public

    @property
    def reads_paths(self) -> bool:
        return self.data_folder is not None and not self.demo

    def readable(self, typed: str) -> Path:
        """The path that someone typed, if they may read it."""
        typed = typed.strip().strip("\"'")  # as file managers copy it
        if self.reads_paths and self.data_folder and "\0" not in typed:
            path = real_path(typed, self.data_folder)
            # After a loop of links, `realpath` leaves the rest as it is before Python 3.13.
            if path.is_relative_to(self.data_folder) and path == real_path(path):
                return path
        if self.serves_others:
            raise InputError(
                "This server reads paths only inside the folder that its operator named. Give a "
                "path in it, or upload the file."
            )
        raise InputError(
            f"The app reads paths only inside the folder {self.data_folder}, and follows no link "
            "out of it. Upload the file, move it there, or name its folder when you start the "
            "app, with --data-folder or RECSYS_DATA_FOLDER."
        )


def app_script() -> Path:
    """A wheel carries the app inside the package; a checkout has it beside it."""
    package = Path(__file__).parents[1]
    return next(p for p in (package / "_app/app.py", package.parent / "app.py") if p.exists())


def real_path(path: str | Path, start: Path = Path()) -> Path:
    """With no `~`, `..` or link left in it."""
    return Path(os.path.realpath(start / expanded(path)))


def _is_on(name: str, values: dict[str, Any]) -> bool:
    text = str(values.get(name, "false")).lower()
    if text not in ("true", "1", "false", "0"):
        raise InputError(f"{name} must be true or false; got {text!r}.")
    return text in ("true", "1")


def _secrets() -> dict[str, Any]:
    # Streamlit looks beside the script too, but only `streamlit run` has named it by now.
    config._main_script_path = config._main_script_path or str(app_script())
    try:
        return st.secrets.to_dict()
    except (OSError, ValueError) as error:
        if getattr(error, "error_id", None) == "no-secrets-found":
            return {}
        raise InputError(f"secrets.toml cannot be read, and may hold a password. {error}") from None


def _keys(value: Any, prefix: str = "") -> Iterator[str]:
    """Every key at any depth, as section.key."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield f"{prefix}{key}"
            yield from _keys(inner, f"{prefix}{key}.")
