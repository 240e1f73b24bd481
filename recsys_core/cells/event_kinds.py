"""Kinds of event, such as a view or a purchase, and how much each counts."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from recsys_core.cells.column_names import plain, suits
from recsys_core.cells.ids import folded, read_ids
from recsys_core.data.notes import Notes
from recsys_core.errors import InputError
from recsys_core.text.reading import ValueNote

MOST_KINDS = 50
SAMPLE_ROWS = 200_000
BLANK = "(blank)"
OTHER_WEIGHT = 1.0
DISLIKE = r".*(dislike|thumbs?down|downvote|notinterested|低評価|興味なし|不喜欢).*"
PURCHASE_WEIGHT = 5.0
# The first that matches the kind's plain name.
USUAL_WEIGHTS = {
    DISLIKE: 0.0,
    r".*(remove|delete|refund|return(?!ing)|cancel|fail|abandon|impression).*|"
    r"un(like|favou?rite|save|follow).*|skip(ped)?|shown|retoure?|storno|devoluci[oó]n|"
    r".*(返品|削除|キャンセル|取消|退货|退款).*": 0.0,
    r".*(purchase|transaction|bought|購入|注文|购买).*|buy|sale|paid|kauf|bestellung|achat|compra|"
    r"(place)?order(ed|placed|completed?)?": PURCHASE_WEIGHT,
    r".*(cart|basket|wishlist|checkout|favou?rite|warenkorb|panier|カート|お気に入り).*|"
    r"fav|liked?|thumbsup|saved?|bookmark|加购|收藏": 3.0,
    r".*(view|click|visit).*|pv|detail|play(ed)?|watch(ed)?|ansicht|閲覧|クリック|浏览|点击": 1.0,
}
SURE_NAME = r"(event|behaviou?r)(type|name)?|.*(type|kind).*"  # an `action` may be a genre


def column_of_known_kinds(table: pa.Table, free: list[str]) -> str | None:
    """One that holds words such as view and purchase. Fewer will do under a name such as event."""
    shares = {}
    for name in free:
        kinds = _sampled_kinds(table[name])
        known = sum(_usual_weight(kind) is not None for kind in kinds)
        if known >= (1 if suits(name, "event") else max(2, len(kinds) * 0.6)):
            shares[name] = suits(name, "event"), known / len(kinds)
    return max(shares, key=shares.__getitem__, default=None)


def column_named_as_kinds(table: pa.Table, free: list[str]) -> str | None:
    named = (name for name in free if suits(name, "event") and re.fullmatch(SURE_NAME, plain(name)))
    return next((name for name in named if _sampled_kinds(table[name])), None)


def _sampled_kinds(column: pa.ChunkedArray) -> list[str]:
    """None of a column that has too many."""
    kinds = [] if pa.types.is_temporal(column.type) else _kinds(column.slice(0, SAMPLE_ROWS))[1]
    return kinds if len(kinds) <= MOST_KINDS else []


def read_kinds(
    column: pa.ChunkedArray, name: str, given: Mapping[str, float], notes: Notes
) -> tuple[np.ndarray, dict[str, float]]:
    """Each row's code, and the kinds' weights in the order of their codes, the lightest first."""
    codes, kinds = _kinds(column)
    if len(kinds) > MOST_KINDS:
        raise InputError(
            f"{name!r} has {len(kinds):,} different values, and there can be {MOST_KINDS} kinds of "
            "event. Choose another column, or none.",
            "event_column",
        )
    chosen = {find_kind(kind, kinds, "event_weights"): weight for kind, weight in given.items()}
    usual = {kind: _usual_weight(kind) for kind in kinds}
    weights = {kind: OTHER_WEIGHT if weight is None else weight for kind, weight in usual.items()}
    weights = dict(sorted((weights | chosen).items(), key=lambda pair: pair[::-1]))
    if not any(weights.values()):
        raise InputError(f"Every kind of event in {name!r} has the weight 0.", "event_weights")
    rest = [kind for kind in weights if kind not in chosen and (chosen or usual[kind] is None)]
    if rest and len(kinds) > 1:
        listed = ", ".join(f"{kind} {weights[kind]:g}" for kind in rest)
        notes.warn(ValueNote.NO_WEIGHT(weights=listed))
    return pd.Index(weights).get_indexer(kinds).astype(np.int8)[codes], weights


def find_kind(wanted: str, kinds: list[str], option: str) -> str:
    """The kind that the user means, whatever its letter case and spacing."""
    exact = [kind for kind in kinds if kind == wanted.lower()]
    found = exact or [kind for kind in kinds if plain(kind) == plain(wanted)]
    if len(found) != 1:
        raise InputError(
            f"{option} names {wanted!r}, but the kinds of event are: {', '.join(kinds)}.", option
        )
    return found[0]


def names_a_purchase(kind: str) -> bool:
    return _usual_weight(kind) == PURCHASE_WEIGHT


def purchase_kinds(weights: Mapping[str, float]) -> list[str]:
    """Lacking a word for a purchase, the heaviest stand for it, unless known as a view or such."""
    if named := [kind for kind in weights if names_a_purchase(kind)]:
        return named
    counting = [kind for kind, weight in weights.items() if weight > 0]
    heaviest = [kind for kind in counting if weights[kind] == max(weights.values())]
    stand_out = len(heaviest) == 1 or len(heaviest) < len(counting)
    may_be = all(_usual_weight(kind) is None or "checkout" in plain(kind) for kind in heaviest)
    return heaviest if stand_out and may_be else []


def is_dislike(kind: str) -> bool:
    return bool(re.fullmatch(DISLIKE, plain(kind)))


def _kinds(column: pa.ChunkedArray) -> tuple[np.ndarray, list[str]]:
    codes, ids = read_ids(column)
    texts = folded(pd.Series(ids, dtype="str")).tolist()
    if (codes < 0).any():
        texts.append(BLANK)
    merged, kinds = pd.factorize(pd.Series(texts, dtype="str"))
    return merged[codes], kinds.tolist()


def _usual_weight(kind: str) -> float | None:
    matches = (w for pattern, w in USUAL_WEIGHTS.items() if re.fullmatch(pattern, plain(kind)))
    return next(matches, None)
