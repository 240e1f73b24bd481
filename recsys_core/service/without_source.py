"""The file of items to leave out, read again whenever it has changed."""

from pathlib import Path

from recsys_core.errors import InputError
from recsys_core.service.edition import Edition
from recsys_core.service.id_file import read_ids
from recsys_core.service.watching import Stamp, Unusable, stamp_of
from recsys_core.serving.lookup import as_id
from recsys_core.text.service import Trouble

SECONDS_TO_RETURN = 5.0


class WithoutSource:
    """An id joins `ids` at once, and leaves when the file has lacked it for some seconds.

    Nothing tells a text file that is half written, or empty for a moment, from a shorter list.
    """

    def __init__(self, path: Path, edition: Edition) -> None:
        self.path = path
        self.ids: frozenset[str] = frozenset()
        self.refusal: Unusable | None = None
        self._in_file: frozenset[str] = frozenset()
        self._dropped: dict[str, float] = {}  # when each was first missed
        self._read: tuple[Stamp, str] | None = None
        self.look(edition, 0.0)
        # Its only ids may well be of items that are newer than the model.
        if self.refusal and self.refusal.trouble.kind is not Trouble.WITHOUT_UNKNOWN:
            raise self.refusal

    def look(self, edition: Edition, now: float) -> None:
        """How a line is read depends on the model's ids, so a new model has it read again."""
        try:
            if (state := (stamp_of(self.path), edition.id)) != self._read:
                self.path.open("rb").close()  # so that a lack of rights is an OSError
                column = edition.trained.read_as.columns.get("item")
                found, self._read = read_ids(self.path, edition.item_codes, column), state
                if not found or any(
                    as_id(i, edition.item_codes) in edition.item_codes for i in found
                ):
                    self._take(found, now)
                else:  # such as an error page, or another column
                    message = f"The model knows no id of {self.path}, such as {min(found)[:40]!r}."
                    self.refusal = Unusable(Trouble.WITHOUT_UNKNOWN(), message)
        except OSError as error:
            why, self._read = error.strerror or type(error).__name__, None
            trouble = Trouble.WITHOUT_UNREADABLE(why=why)
            self.refusal = Unusable(trouble, f"Cannot read {self.path}: {why}.")
        except InputError as error:
            self._read, self.refusal = state, Unusable(Trouble.WITHOUT_UNUSABLE(), str(error))
        if self.refusal:  # a file that cannot be read lets nothing back
            self._dropped = dict.fromkeys(self._dropped, now)
        elif self._dropped and now - next(iter(self._dropped.values())) >= SECONDS_TO_RETURN:
            self._dropped = {i: t for i, t in self._dropped.items() if now - t < SECONDS_TO_RETURN}
            self.ids = self._in_file.union(self._dropped)

    def _take(self, found: frozenset[str], now: float) -> None:
        earlier = {item: since for item, since in self._dropped.items() if item not in found}
        self._dropped = earlier | dict.fromkeys(self._in_file - found, now)  # the oldest first
        self._in_file, self.refusal = found, None
        if not found <= self.ids:
            self.ids |= found
