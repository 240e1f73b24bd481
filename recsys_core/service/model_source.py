"""The model file, read again whenever it has changed."""

from pathlib import Path

from recsys_core.errors import ArenaError
from recsys_core.service.edition import Edition
from recsys_core.service.logs import without_messages
from recsys_core.service.probe import probe
from recsys_core.service.watching import Stamp, Unusable, stamp_of
from recsys_core.serving.model_file import MODEL_FILE, content_id, read_model
from recsys_core.text.service import Trouble


class ModelSource:
    """`edition` is the last good model. `refusal` is why the file's own is not it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.refusal: Unusable | None = None
        try:
            self._read: Stamp | None = stamp_of(path)
            self.edition = self._load(None)
        except OSError as error:
            raise self._unreadable(error) from None
        self._seen: Stamp | None = self._read

    def look(self) -> None:
        """A change must last from one look to the next, so a file on its way is left in peace."""
        before, self._seen = self._seen, None
        try:
            stamp = self._seen = stamp_of(self.path)
            if stamp != before or stamp == self._read:
                return
            self.edition, self.refusal = self._load(self.edition), None
        except OSError as error:  # which may pass with no change to the file, so it is tried again
            if before == self._seen:
                self._read, self.refusal = None, self._unreadable(error)
            return
        except Unusable as error:
            self.refusal = Unusable(error.trouble, str(error))  # its traceback holds the bytes
        self._read = stamp

    def _load(self, serving: Edition | None) -> Edition:
        """From one reading of the bytes. A mapped file that `cp` cuts short kills the process."""
        content = MODEL_FILE.content_of(self.path)
        name = content_id(content)
        if serving and name == serving.id:
            return serving
        try:
            edition = Edition(read_model(self.path, content), name)
        except ArenaError as error:
            raise Unusable(Trouble.MODEL_UNUSABLE(), str(error)) from None
        except Exception as error:
            message = f"{self.path} cannot be loaded: {without_messages(error)}"
            raise Unusable(Trouble.MODEL_UNUSABLE(), message) from None
        if serving and edition.trained.lists_items != serving.trained.lists_items:
            raise Unusable(Trouble.OTHER_KIND(), str(Trouble.OTHER_KIND()))
        try:
            probe(edition)
        except Exception as error:
            message = f"The model in {self.path} failed a trial request: {without_messages(error)}"
            raise Unusable(Trouble.NO_ANSWER(), message) from None
        return edition

    def _unreadable(self, error: OSError) -> Unusable:
        why = error.strerror or type(error).__name__
        return Unusable(Trouble.MODEL_UNREADABLE(why=why), f"Cannot read {self.path}: {why}.")
