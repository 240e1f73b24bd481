import numpy as np
import pandas as pd
import pytest

from recsys_core.readers.loading import load
from tests.clicks.tables import clicks
from tests.readers.samples import chance_ratings

TABLE, STARS = clicks(), chance_ratings()
YES, LIKED = TABLE["label"].to_numpy() == 1, STARS["rating"].to_numpy() >= 4
LOTS = np.random.default_rng(1).random(len(TABLE))
AMOUNTS = np.random.default_rng(2).exponential(30, len(TABLE)).round(1) + 1


def leaks(column, table=TABLE, **options):
    data = load(table.assign(extra=column), label_column="label", **options)
    assert "field.extra" in data.summary.features
    return data.summary.telltale_features


def first(rows, count):
    return rows & (rows.cumsum() <= count)


AFTERWARDS = {
    "an amount after every yes": YES * AMOUNTS,
    "a flag after half of them": (YES & (LOTS < 0.5)).astype(int),
    "a rare flag": first(YES, 15),
    "a rare amount": first(YES, 15) * AMOUNTS,
    "a flag after a no": ~YES & (LOTS < 0.2),
    "filled or blank": np.where(YES & (LOTS < 0.1), "bought", None),
    "an amount or blank": np.where(YES & (LOTS < 0.3), AMOUNTS, np.nan),
    "zero or blank otherwise": np.where(YES & (LOTS < 0.2), 1, np.where(AMOUNTS < 20, 0, np.nan)),
    "a filler number": np.where(YES & (LOTS < 0.2), AMOUNTS, -1),
    "a filler word": np.where(YES & (LOTS < 0.2), "ordered", "browsing"),
    "many codes or blank": np.where(YES & (LOTS < 0.2), [f"c{n:.0f}" for n in AMOUNTS], None),
    "a few strays": (YES & (LOTS < 0.7)) | first(~YES, 2),
}
BEFOREHAND = {
    "a strong flag": np.where(YES, LOTS < 0.6, LOTS < 0.03),
    "a strong number": YES * 2 + np.random.default_rng(3).normal(size=len(TABLE)),
    "too few rows to tell": first(YES, 4),
    "a condition of a yes": YES | (LOTS < 0.7),
    "one value of several has no yes": np.where(
        ~YES & (LOTS < 0.2), "d", np.where(AMOUNTS < 20, "a", "b")
    ),
    "chance, with many values": [f"v{n}" for n in (LOTS * 1200).astype(int)],
    "chance, with a long tail": [f"v{n}" for n in np.random.default_rng(4).zipf(2.5, len(TABLE))],
}


@pytest.mark.parametrize("kind", AFTERWARDS)
def test_a_column_that_follows_one_answer_is_found(kind):
    assert leaks(AFTERWARDS[kind]) == ["field.extra"]


@pytest.mark.parametrize("kind", BEFOREHAND)
def test_an_honest_column_is_kept(kind):
    assert leaks(BEFOREHAND[kind]) == []


def test_a_number_that_sets_a_rare_answer_apart_is_found():
    is_yes = LOTS < 0.02
    table = TABLE.assign(label=is_yes.astype(int))
    assert leaks(np.where(is_yes, 100, 0) + LOTS[::-1], table) == ["field.extra"]


@pytest.mark.parametrize("share", [0.01, 0.3, 0.95])
def test_rare_flags_of_pure_chance_are_kept(share):
    random = np.random.default_rng(0)
    flags = {f"flag {n}": random.random(2000) < 0.002 * (n + 1) for n in range(90)}
    table = pd.DataFrame(flags | {"label": random.random(2000) < share})
    assert load(table, label_column="label").summary.telltale_features == []


def test_doubled_rows_do_not_make_an_id_a_leak():
    ids = [f"v{n}" for n in range(len(TABLE))] * 2
    assert leaks(ids, pd.concat([TABLE, TABLE]), category_columns="extra") == []


def test_one_group_or_user_is_no_evidence():
    is_set = first(YES, 40)
    table = TABLE.assign(visit=np.where(is_set, -1, TABLE.index // 3))
    assert leaks(is_set, table) == ["field.extra"]
    assert leaks(is_set, table, group_column="visit") == []
    is_fan = STARS["user"] == "u0"
    stars = STARS.assign(rating=STARS["rating"].mask(is_fan, 5), on_tv=is_fan)
    assert load(stars, context_columns="on_tv").summary.telltale_features == []


@pytest.mark.parametrize("count", range(10, 16))
def test_the_order_of_the_rows_changes_nothing(count):
    # Both columns lie at the edge of a rule.
    table = TABLE.assign(rare=first(YES, count), noisy=(0.04 + count / 1000 > LOTS) ^ YES)
    orders = table, table.sort_values("label"), table.sample(frac=1, random_state=0)
    found = [load(rows, label_column="label").summary.telltale_features for rows in orders]
    assert found[0] == found[1] == found[2]


def test_a_rare_leak_in_a_large_table_is_found():
    random = np.random.default_rng(0)
    is_yes = random.random(450_000) < 0.02
    table = pd.DataFrame({"label": is_yes, "slot": random.integers(0, 5, len(is_yes))})
    assert leaks(first(is_yes, 4), table) == ["field.extra"]


@pytest.mark.parametrize("rating", [STARS["rating"], LIKED.astype(int)], ids=["stars", "likes"])
@pytest.mark.parametrize("answer", [LIKED, STARS["rating"] <= 2], ids=["yes", "no"])
def test_context_that_follows_one_answer_is_found(rating, answer):
    lots = LOTS[: len(STARS)]
    rows = STARS.assign(
        rating=rating,
        later=np.where(answer & (lots < 0.4), "yes", "no"),
        weather=np.where(lots[::-1] + 0.2 * LIKED < 0.5, "rain", "sun"),
    )
    data = load(rows).summary
    assert [*data.features] == ["context.later", "context.weather"]
    assert data.telltale_features == ["context.later"]
