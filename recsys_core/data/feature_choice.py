"""Which features are used without being named, and what is said of the rest."""

from collections.abc import Sequence

from recsys_core.data.dataset import TITLES, Summary
from recsys_core.data.read_options import READ_SPECS
from recsys_core.errors import InputError
from recsys_core.text.finding import Finding
from recsys_core.text.runs import OptionNote

ALL = "all"
KNOWN_CONTEXT = {"source": "generated-moods"}  # its context is known beforehand


def feature_names(data: Summary, wanted: Sequence[str]) -> tuple[str, ...]:
    """`genres` stands for `item.genres`, and `all` for each that does not give the label away."""
    found = set(named_features(data, wanted))
    if means_all(wanted):
        found |= data.features.keys() - set(data.telltale_features)
    return tuple(feature for feature in data.features if feature in found)


def item_feature_names(data: Summary, wanted: Sequence[str]) -> tuple[str, ...]:
    """Those of items among the wanted ones, or else among `all`."""
    named, usual = (
        tuple(name for name in feature_names(data, each) if name.startswith("item."))
        for each in (wanted, [ALL])
    )
    return named or usual


def means_all(wanted: Sequence[str]) -> bool:
    return ALL in map(str.casefold, wanted)


def named_features(data: Summary, wanted: Sequence[str]) -> list[str]:
    """Those that are asked for one by one."""
    found = []
    for name in map(str.casefold, wanted):
        if name == ALL:
            continue
        matches = [f for f in data.features if name in (f.casefold(), column_of(f).casefold())]
        if not matches and name.removeprefix("item.") == _title_column(data):
            matches = [TITLES]
        if not matches:
            known = ", ".join(data.features) or "none"
            text = f"There is no feature called {name!r}. This data has: {known}."
            if data.notes.columns.get("event", "").casefold() == name.removeprefix("context."):
                text += (
                    " That column is read as the kind of event, unless context_columns names it."
                )
            raise InputError(text)
        found += matches
    return found


def _title_column(data: Summary) -> str | None:
    return data.notes.columns.get("title", "").casefold() if TITLES in data.features else None


def column_of(feature_name: str) -> str:
    return feature_name.partition(".")[2]


def unvouched_context(data: Summary) -> list[str]:
    """Columns that were only guessed to be context, and so may be known only afterwards."""
    given = READ_SPECS["context_columns"].parse("", data.source.get("context_columns") or ())
    if given or data.source == KNOWN_CONTEXT:  # once any is given, none is guessed
        return []
    return [name for name in data.features if name.startswith("context.")]


def safe_features(data: Summary, named: Sequence[str] = ()) -> tuple[str, ...]:
    """What may be added on someone's behalf, with whatever they have named."""
    doubtful = {*data.telltale_features, *unvouched_context(data)}
    doubtful -= set(named_features(data, named))
    return tuple(name for name in data.features if name not in doubtful)


def leaks_left_out(names: Sequence[str]) -> list[Finding]:
    columns = [column_of(name) for name in names]
    return [OptionNote.LEAKS_LEFT_OUT(columns=columns, option="features")] if names else []


def context_left_out(names: Sequence[str]) -> list[Finding]:
    return [OptionNote.CONTEXT_NOT_TRIED(columns=[*map(column_of, names)])] if names else []
