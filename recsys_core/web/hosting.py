"""How the server was started, as `recsys app` hands it on through the environment."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from recsys_core.errors import InputError


@dataclass(frozen=True)
class Hosting:
    password: str = field(repr=False)  # set when a team is served
    data_folder: Path | None
    workers: int | None
    ray: str | None

    @classmethod
    def from_environment(cls) -> "Hosting":
        folder, workers = (os.environ.get(f"RECSYS_{n}") for n in ("DATA_FOLDER", "WORKERS"))
        return cls(
            os.environ.get("RECSYS_PASSWORD", ""),
            Path(folder).resolve() if folder else None,
            int(workers) if workers else None,
            os.environ.get("RECSYS_RAY"),
        )

    @staticmethod
    def pass_on(data_folder: Path | None, workers: int | None, ray: str | None) -> None:
        values = {"DATA_FOLDER": data_folder, "WORKERS": workers, "RAY": ray}
        os.environ.update({f"RECSYS_{n}": str(value) for n, value in values.items() if value})

    @property
    def reads_paths(self) -> bool:
        return not self.password or self.data_folder is not None

    def readable(self, typed: str) -> Path:
        """The path that someone typed, if they may read it."""
        typed = typed.strip().strip("\"'")  # as file managers copy it
        if not self.password:
            return Path(typed)
        if self.data_folder and "\0" not in typed:
            path = Path(os.path.realpath(self.data_folder / typed))
            if path.is_relative_to(self.data_folder):
                return path
        raise InputError("This server reads paths only inside the folder that its operator named.")
