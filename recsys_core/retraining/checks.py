"""The signs that a new export is broken."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue
from recsys_core.data.feature_choice import column_of
from recsys_core.retraining.export import Export, values_of
from recsys_core.splits.periods import date_text
from recsys_core.splits.split import UNKNOWN
from recsys_core.text.finding import Finding
from recsys_core.text.retraining import Fault, Retrained

LEAST_SHARE_KEPT = 0.9  # of the old rows and pairs. Some go with deleted accounts
FAR = 1.5  # times as much, or as little
COLLAPSE = 5  # times rarer in the new rows than is usual
FEWEST_TO_DOUBT = 10
LEAST_OVERLAP = 0.1  # of the old rows. The model's record of their times is too coarse for less


def faults_of(export: Export) -> list[Finding]:
    changed_ids = [*_other_pairs(export)] or [*_strangers(export)]
    others = _nothing_new, _lost_times, _other_values, _lost_titles
    return [*_other_size(export), *changed_ids, *(f for check in others for f in check(export))]


def _other_size(export: Export) -> Iterator[Finding]:
    origin, rows = export.live.origin, export.data.summary.rows
    # A file that lacks the count had at least a row for each pair.
    before = origin.rows or export.live.exclusions.matrix("seen").nnz
    has_periods = export.is_dated and origin.marks
    # A rolling window shrinks when a busy period leaves it, so periods are compared if they can be.
    if rows < before * (1 / 2 if has_periods else LEAST_SHARE_KEPT):
        yield Fault.FEWER_ROWS(rows=rows, before=before)
    elif has_periods:
        yield from _other_past(export)


def _other_past(export: Export) -> Iterator[Finding]:
    origin, times = export.live.origin, export.data.coded["time"].dropna().to_numpy()
    first, last = origin.marks[0], origin.marks[-1]
    # A window's start moves on as far as its end does. Any further, and the export was cut.
    start = max(first, min(times.min(), first + times.max() - last))
    rows, before = np.count_nonzero((times >= start) & (times <= last)), origin.rows_from(start)
    if before >= LEAST_OVERLAP * origin.dated_rows:
        days = {"start": date_text(start)[:10], "end": date_text(last)[:10]}
        if rows < LEAST_SHARE_KEPT * before:
            yield Fault.MISSING_ROWS(rows=rows, before=before, **days)
        elif rows > FAR * before:
            yield Fault.MORE_ROWS(rows=rows, before=before, **days)


def _nothing_new(export: Export) -> Iterator[Finding]:
    origin, summary = export.live.origin, export.data.summary
    if export.ids:  # rows that are written twice are not new
        has_more = bool(export.has_new_pair.any())
    else:
        has_more = (
            summary.rows > (origin.rows or 0) if export.is_dated else summary.key != origin.data
        )
    if has_more or export.is_later.any():
        return
    if export.is_dated:
        ends = date_text(np.floor(export.data.coded["time"].max()))
        yield Fault.NO_LATER_ROWS(ends=ends, trained_until=origin.trained_until)
    else:
        yield Fault.NO_NEW_ROWS()


def _other_pairs(export: Export) -> Iterator[Finding]:
    """The past does not change. This also finds ids that were handed out anew."""
    if not export.ids:
        return
    old = export.rows[export.ids].assign(is_new=export.has_new_pair)[~export.is_later]
    lost = (pairs := old.drop_duplicates())[pairs["is_new"]]
    # The export may start earlier or later than the old one did.
    known, most = len(pairs) - len(lost), min(len(pairs), export.live.exclusions.matrix("seen").nnz)
    if most < FEWEST_TO_DOUBT or known >= LEAST_SHARE_KEPT * most:
        return
    strange = {side: _unknown(export, lost[side]) for side in export.ids}
    if len(worst := max(strange.values(), key=len)) < len(lost) / 2:
        yield Fault.OTHER_PAIRS(share=known / most)
    else:
        yield Fault.OTHER_IDS(share=known / most, ids=_examples(export, worst))


def _strangers(export: Export) -> Iterator[Finding]:
    """Ids that changed with the new rows. How many newcomers are usual depends on the data."""
    old, new = _old_and_new(export)
    usual = old if len(old) >= 2 * len(new) else export.rows
    if not (count := min(len(new), len(usual) // 2)):
        return
    used = {*export.ids, *export.live.model.settings.features}
    for name in (each for each in export.data.catalogue.schema.identifiers if each in used):
        codes, lately = usual[name].to_numpy(), new[name].tail(count)
        usual_share = np.isin(pd.unique(codes[-count:]), codes[:-count]).mean()
        share = 1 - (strange := _unknown(export, lately)).nunique() / lately.nunique()
        if _has_collapsed(share, usual_share, lately.nunique()):
            yield Fault.STRANGERS(share=share, usual=usual_share, ids=_examples(export, strange))


def _lost_times(export: Export) -> Iterator[Finding]:
    """With no times, they would pass for a quiet night."""
    if export.is_dated:
        untimed = np.count_nonzero(export.rows["time"].isna() & export.has_new_pair)
        if untimed > max(FEWEST_TO_DOUBT, export.is_later.sum()):
            yield Fault.LOST_TIMES(rows=untimed)


def _other_values(export: Export) -> Iterator[Finding]:
    """The live model is judged by them, and so would seem to be the one at fault."""
    summary, task, top = export.data.summary, export.live.scale.task, export.live.ratings.high
    is_rated = summary.value_kind == "stars" and top > 0
    if is_rated and not top / FAR <= summary.rating_range[1] <= top * FAR:
        yield Fault.OTHER_SCALE(top=summary.rating_range[1], before=top)
    elif task.has_classes and "rating" in export.rows:
        old, new = (task.targets(part["rating"].to_numpy()) for part in _old_and_new(export))
        if len(old) and len(new):
            share, usual = new.mean(), old.mean()
            if _has_collapsed(share, usual, len(new)) or _has_collapsed(
                1 - share, 1 - usual, len(new)
            ):
                yield Fault.ONE_SIDED(share=share, usual=usual, yes=task.words.yes)


def _lost_titles(export: Export) -> Iterator[Finding]:
    """As when the item table is cut short. An item with no title is shown by its id."""
    before, now = (_titled(each.catalogue) for each in (export.live, export.data))
    still_here = before & export.data.catalogue.item_codes.keys()
    if (lost := len(still_here - now)) > len(still_here) / 2:
        yield Fault.LOST_TITLES(lost=lost, of=len(still_here))


def _old_and_new(export: Export) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A new row need not be later: it may have no time, or the old ones may include pre-orders."""
    is_new = export.is_later | export.has_new_pair | (not export.is_dated and not export.ids)
    if export.is_dated and (marks := export.live.origin.marks):
        is_new &= ~(export.rows["time"].to_numpy() < marks[0])  # an older past that was filled in
    return export.rows[~is_new], export.rows[is_new]


def _has_collapsed(share: float, usual: float, count: int) -> bool:
    return usual * count >= FEWEST_TO_DOUBT and share < usual / COLLAPSE


def _unknown(export: Export, codes: pd.Series) -> pd.Series:
    return codes[export.codes_in_model(str(codes.name))[codes] == UNKNOWN]


def _examples(export: Export, strange: pd.Series) -> Finding:
    """The commonest id that the model lacks, beside one of its own that the rows now lack."""
    name = str(strange.name)
    own, new = (values_of(each.catalogue, name) for each in (export.live, export.data))
    gone = own.difference(new, sort=False)
    now, before = new[strange.mode()[0]], (gone if len(gone) else own).dropna()[0]
    return Retrained.EXAMPLES(name=column_of(name) or name, now=now, before=before)


def _titled(catalogue: Catalogue) -> set[str]:
    pairs = zip(catalogue.item_ids, catalogue.titles, strict=True)
    return {item for item, title in pairs if title != item}
