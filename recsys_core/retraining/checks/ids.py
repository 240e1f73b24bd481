"""Whether an export's ids are still those that the live model knows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recsys_core.data.feature_choice import column_of
from recsys_core.retraining.checks.margins import FEWEST_TO_DOUBT, LEAST_SHARE_KEPT, has_collapsed
from recsys_core.retraining.export import Export, values_of
from recsys_core.splits.split import UNKNOWN
from recsys_core.text.finding import Finding
from recsys_core.text.retraining import Fault, Retrained


def faults(export: Export) -> list[Finding]:
    return [*_other_pairs(export)] or [*_strangers(export)]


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
    old, new = export.old_rows, export.new_rows
    usual = old if len(old) >= 2 * len(new) else export.rows
    if not (count := min(len(new), len(usual) // 2)):
        return
    used = {*export.ids, *export.features}
    for name in (each for each in export.data.catalogue.schema.identifiers if each in used):
        codes, lately = usual[name].to_numpy(), new[name].tail(count)
        usual_share = np.isin(pd.unique(codes[-count:]), codes[:-count]).mean()
        share = 1 - (strange := _unknown(export, lately)).nunique() / lately.nunique()
        if has_collapsed(share, usual_share, lately.nunique()):
            yield Fault.STRANGERS(share=share, usual=usual_share, ids=_examples(export, strange))


def _unknown(export: Export, codes: pd.Series) -> pd.Series:
    return codes[export.codes_in_model(str(codes.name))[codes] == UNKNOWN]


def _examples(export: Export, strange: pd.Series) -> Finding:
    """The commonest id that the model lacks, beside one of its own that the rows now lack."""
    name = str(strange.name)
    own, new = (values_of(each.catalogue, name) for each in (export.live, export.data))
    gone = own.difference(new, sort=False)
    now, before = new[strange.mode()[0]], (gone if len(gone) else own).dropna()[0]
    return Retrained.EXAMPLES(name=column_of(name) or name, now=now, before=before)
