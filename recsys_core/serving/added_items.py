"""A trained model with more items, which it scores by their text and features. No weight moves."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from recsys_core.data.dataset import Catalogue
from recsys_core.errors import InputError
from recsys_core.readers.new_items import read_new_items
from recsys_core.readers.sources import Source
from recsys_core.scoring.exclusions import Exclusions
from recsys_core.serving.trained_model import TrainedModel, build_model
from recsys_core.serving.weights import Fitted
from recsys_core.splits.encoding import with_more_items
from recsys_core.splits.history import History
from recsys_core.splits.split import UNKNOWN, describes_items
from recsys_core.text.finding import Finding
from recsys_core.text.serving import AddedNote


def read_items_for(trained: TrainedModel, table: Source) -> tuple[Catalogue, list[Finding]]:
    """The table's items, and any warnings."""
    model = trained.for_ids().model
    if not describes_items(model.settings.features):
        raise InputError(
            f"{model.title} was trained with no item features, so it has nothing to score a new "
            "item by. Train the content model, or two-tower, FM or the reranker with the item "
            "features, on data that has titles or an item table."
        )
    return read_new_items(table, trained.catalogue, model.settings.features, trained.read_as)


def add_items(trained: TrainedModel, items: Catalogue) -> tuple[TrainedModel, list[Finding]]:
    """An id that it has keeps its description, or its scores would change. Also any warnings."""
    own, ids = trained.catalogue, np.array(items.item_ids, object)
    codes = np.array([own.item_codes.get(item, UNKNOWN) for item in ids])
    is_there = codes != UNKNOWN
    is_listed = is_there & (trained.history.rankable | trained.is_new)[codes]
    held_out = np.flatnonzero(is_there & ~is_listed)
    wider = _widened(trained, _joined(own, items, np.flatnonzero(~is_there)))
    wider = replace(wider, admitted=[*trained.admitted, *codes[held_out].tolist()])
    codes[~is_there] = np.arange(len(own.item_ids), wider.model.item_count)
    flagged = {
        AddedNote.KNOWN: ids[is_listed],
        AddedNote.DESCRIBED_BEFORE: ids[_described_otherwise(trained, items, held_out, codes)],
        AddedNote.NOT_DESCRIBED: ids[~is_listed & ~wider.model.encoding.described[codes]],
    }
    return wider, [kind(items=found.tolist()) for kind, found in flagged.items() if len(found)]


def _described_otherwise(
    trained: TrainedModel, items: Catalogue, rows: np.ndarray, codes: np.ndarray
) -> list[int]:
    own = {feature.name: feature.values for feature in trained.catalogue.features}
    used = [f for f in items.features if f.name in trained.model.settings.features]
    return [row for row in rows if any(f.values[row] != own[f.name][codes[row]] for f in used)]


def _joined(own: Catalogue, items: Catalogue, rows: np.ndarray) -> Catalogue:
    more = {f.name: [f.values[row] for row in rows] for f in items.features}
    return Catalogue(
        own.user_ids,
        own.item_ids + [items.item_ids[row] for row in rows],
        own.titles + [items.titles[row] for row in rows],
        [replace(f, values=f.values + more.get(f.name, [])) for f in own.features],
    )


def _widened(trained: TrainedModel, catalogue: Catalogue) -> TrainedModel:
    model, left_out, width = trained.model, trained.exclusions, len(catalogue.item_ids)
    if not (more := width - model.item_count):
        return trained

    def pairs(had: sparse.csr_array) -> sparse.csr_array:
        return sparse.csr_array((had.data, had.indices, had.indptr), (had.shape[0], width))

    def wider(history: History) -> History:
        return replace(
            history, seen=pairs(history.seen), rankable=np.pad(history.rankable, (0, more))
        )

    history = wider(trained.history)
    read = history if model.history is trained.history else wider(model.history)
    weights = {name: tensor.numpy() for name, tensor in model.get_state().items()}
    fitted = Fitted(weights, with_more_items(model.encoding, catalogue), trained.scale)
    others = map(pairs, (left_out.held_out, left_out.before_test, left_out.disliked))
    return replace(
        trained,
        model=build_model(type(model), model.settings.to_dict(), fitted, read),
        catalogue=catalogue,
        history=history,
        exclusions=Exclusions(left_out.lists_repeats, history.seen, *others),
        fallback=np.pad(trained.fallback, (0, more)),
        new_items=trained.new_items + more,
    )
