"""Keeps `edition` in step with both files, away from the requests, and logs each change once."""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recsys_core.errors import InputError
from recsys_core.service.edition import Edition
from recsys_core.service.logs import Log, without_messages
from recsys_core.service.model_source import ModelSource
from recsys_core.service.watching import Unusable
from recsys_core.service.without_source import WithoutSource
from recsys_core.text.finding import Finding
from recsys_core.text.phrases import counted

SECONDS_BETWEEN_LOOKS = 0.2


class Follower:
    def __init__(self, model: Path, without: Path | None, log: Log) -> None:
        self._model, self._log = ModelSource(model), log
        if without and not self._model.edition.trained.lists_items:
            raise InputError("This model scores rows and lists no items, so none can be left out.")
        self._without = WithoutSource(without, self._model.edition) if without else None
        self._said: dict[Path, str] = {}
        self._ids: frozenset[str] | None = None
        self.edition, self._has_swapped = self._model.edition, False
        self._publish()

    @property
    def trouble(self) -> list[Finding]:
        refusals = self._model.refusal, self._without and self._without.refusal
        return [refusal.trouble for refusal in refusals if refusal]

    def look(self) -> None:
        if self._has_swapped:  # a look later, the requests that had the old model have ended
            _give_memory_back()
        self._model.look()
        if self._without:
            self._without.look(self._model.edition, time.monotonic())
        before = self.edition.id
        self._publish()
        self._has_swapped = self.edition.id != before
        if self._has_swapped:
            self._log(f"Now serving {describe(self.edition)}.")
        self._say(self._model.path, self._model.refusal, f"Model {before} goes on serving.")
        if without := self._without:
            self._say(without.path, without.refusal, "The same items stay left out.")

    @contextmanager
    def following(self) -> Iterator[None]:
        over = threading.Event()

        def follow() -> None:
            while not over.wait(SECONDS_BETWEEN_LOOKS):
                try:
                    self.look()
                except Exception as error:  # such as a lack of memory, which may pass
                    self._log(f"Looking at the files failed: {without_messages(error)}")

        (thread := threading.Thread(target=follow, name="follower", daemon=True)).start()
        try:
            yield
        finally:
            over.set()
            thread.join()  # an exit in the middle of PyTorch's code would abort

    def _publish(self) -> None:
        """In one assignment, so that a request has a model and its own mask."""
        edition, without = self._model.edition, self._without
        if not without:
            self.edition = edition
        elif edition.id != self.edition.id or without.ids is not self._ids:
            before, self.edition = self.edition.left_out, edition.without(without.ids)
            self._ids, now = without.ids, self.edition.left_out
            if now and (not before or (before.ids, before.unknown) != (now.ids, now.unknown)):
                ids = counted(now.ids, "id")
                self._log(f"Leaving out {ids} of {without.path}; the model lacks {now.unknown:,}.")

    def _say(self, path: Path, refusal: Unusable | None, meanwhile: str) -> None:
        if refusal and str(refusal) != self._said.get(path):
            self._said[path] = str(refusal)
            self._log(f"{refusal} {meanwhile}")
        elif not refusal and path in self._said:
            del self._said[path]
            self._log(f"{path} can be used again.")


def _give_memory_back() -> None:
    """A scorer refers to itself. And glibc keeps what is freed, in gaps that grow with swaps."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def describe(edition: Edition) -> str:
    until = edition.trained.origin.trained_until
    trained = f"; trained until {until}" if until else ""
    return f"model {edition.id} ({edition.trained.description}{trained})"
