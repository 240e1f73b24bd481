import builtins
from dataclasses import replace

import numpy as np
import pytest

import recsys_core as rc
from recsys_core.data.dataset import Feature
from recsys_core.model_parts.target_means import PRIOR_ROWS, TargetMeans
from recsys_core.models.lightgbm import ROUNDS_PER_EPOCH
from recsys_core.scoring.scorers import score
from recsys_core.serving.explanations import MOST_TERMS, _largest_terms
from recsys_core.splits.encoding import encode
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import ITEM, USER
from recsys_core.tasks import Like
from recsys_core.training.loop import train
from tests.training.builders import (
    curve,
    protocol_and_split,
    restored,
    run,
    run_on,
    shop_job,
    split_of,
)

ROWS = 4000


def click_table(levels, label):
    """One user and one item throughout, and a field for each number of levels."""
    random = np.random.default_rng(0)
    codes = np.column_stack([random.integers(0, count, ROWS) for count in levels])
    rows = np.c_[np.zeros((ROWS, 2)), codes, label(codes, random)]
    features = [
        Feature("context", f"f{n}", "categorical", list(map(str, range(count))))
        for n, count in enumerate(levels)
    ]
    return split_of(rows[:3000], rows[3000:3500], rows[3500:], features, len(levels))


def names(split):
    return tuple(feature.name for feature in split.catalogue.features)


def boosted(split, **chosen):
    chosen = {"features": names(split), "learning_rate": 0.2, "epochs": 4} | chosen
    return run_on(split, "lightgbm", "like", Protocol(Like(1)), **chosen)


def fitted(split, targets=None, most_pairs=45):
    """The tables, and the training rows' columns."""
    means = TargetMeans(encode(split, None, names(split)))
    targets = split.train.ratings - split.train.ratings.mean() if targets is None else targets
    steps = means.fit(split.train.keys, targets, 4, most_pairs, 0)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return means, end.value


def test_a_fitted_model_scores_a_row_the_same_however_it_is_asked():
    job, split = shop_job("lightgbm", epochs=2, features=("all",))
    *_, outcome = train(job, split)
    model, keys = restored(outcome, job, split), split.test.keys
    together = score(model, keys)
    assert np.array_equal(together, score(model, keys)) and together.std() > 0.1
    assert np.array_equal(together[:3], np.hstack([score(model, key[None]) for key in keys[:3]]))


def test_a_rows_own_target_is_in_none_of_its_columns():
    split = protocol_and_split("rating")[1]  # with ids, categories, a list and a number
    targets = split.train.ratings - split.train.ratings.mean()
    (means, before), rows = fitted(split, targets), (0, 700, 1400)
    assert {"categorical", "multi-valued", "numeric"} == {f.kind for f in split.catalogue.features}
    for row in rows:
        other, after = fitted(split, targets + (np.arange(len(targets)) == row))
        # The pairs may come in another order.
        order = [sorted(range(before.shape[1]), key=m.sources.__getitem__) for m in (means, other)]
        assert np.array_equal(before[row, order[0]], after[row, order[1]])
        assert not np.array_equal(before[:, order[0]], after[:, order[1]])


def test_on_labels_of_pure_chance_no_column_and_no_model_tells_anything():
    split = click_table([3000, 500, 40, 40], lambda codes, random: random.integers(0, 2, ROWS))
    means, columns = fitted(split)

    def largest_correlation(columns):
        return np.abs(np.corrcoef(split.train.ratings, columns.T)[0, 1:]).max()

    assert largest_correlation(columns) < 0.07
    assert largest_correlation(means.columns(split.train.keys)) > 0.7  # with their own targets
    assert abs(boosted(split)[-1].result["test"]["auc"] - 0.5) < 0.06


def test_on_ratings_of_pure_chance_the_ids_tell_nothing():
    random = np.random.default_rng(0)
    pairs = random.permutation(100 * 80)[:ROWS]
    rows = np.c_[pairs // 80, pairs % 80, random.integers(1, 6, ROWS)]
    split = split_of(rows[:3000], rows[3000:3500], rows[3500:])
    columns = fitted(split)[1]
    assert np.abs(np.corrcoef(split.train.ratings, columns.T)[0, 1:]).max() < 0.07
    error = run_on(split, "lightgbm", "rating", learning_rate=0.1)[-1].result["test"]["rmse"]
    assert error == pytest.approx(split.test.ratings.std(), abs=0.015)


def test_held_out_targets_change_no_table_and_no_tree():
    split = click_table([30, 30], lambda codes, random: codes[:, 0] % 2)
    flipped = (replace(rows, ratings=1 - rows.ratings) for rows in (split.valid, split.test))
    other = replace(split, **dict(zip(("valid", "test"), flipped, strict=True)))
    one, two = (boosted(each, epochs=1)[-1].weights for each in (split, other))
    assert all(np.array_equal(one[name], two[name]) for name in one)


def test_counts_and_means_are_those_of_the_training_rows_and_zero_for_the_unknown():
    genres = Feature("item", "genres", "multi-valued", ["a|b", "a", None])
    rows = [(0, 0, 2), (0, 0, 2), (0, 1, -1), (0, 2, -3)]
    means, _ = fitted(split_of(rows, rows, rows, [genres]))
    assert means.sources == [(ITEM,)] * 2 + [(2,)] * 2  # one user tells nothing
    found = means.columns(np.int32([[0, 0], [0, 1], [0, 2], [-1, -1]]))
    assert found[:, 0].tolist() == [2, 1, 1, 0] and found[:, 2].tolist() == [1.5, 2, 0, 0]
    damped = np.array([4, -1, -3, 0]) / (found[:, 0] + PRIOR_ROWS)
    np.testing.assert_allclose(found[:, 1], damped, 1e-6)


def test_pairs_find_what_no_field_tells_alone():
    liked = np.random.default_rng(1).integers(0, 2, (300, 2))
    liked[:, 1] = 1 - liked[:, 0]
    split = click_table([300, 2], lambda codes, random: liked[codes[:, 0], codes[:, 1]])
    without, usual = (boosted(split, **own)[-1].result["valid"] for own in ({"field_pairs": 0}, {}))
    assert without["auc"] < 0.7 and usual["auc"] > 0.97


def test_with_too_many_pairs_those_of_the_most_telling_fields_are_kept():
    split = click_table([8] * 7, lambda codes, random: codes[:, [1, 4, 6]].sum(1) > 10)
    pairs = {group for group in fitted(split, most_pairs=3)[0].sources if len(group) == 2}
    assert pairs == {(3, 6), (3, 8), (6, 8)}


def test_the_two_ids_are_a_pair_only_where_rows_repeat():
    rows = [(u, i, u * i % 5) for u in range(9) for i in range(9)]
    once, thrice = (fitted(split_of(rows * n, rows, rows))[0].sources for n in (1, 3))
    assert (once.count((USER, ITEM)), thrice.count((USER, ITEM))) == (2, 4)  # two are tastes


def test_a_number_is_cut_wherever_it_matters():
    split = click_table([2000], lambda codes, random: codes[:, 0] > 1300)
    price = Feature("context", "f0", "numeric", list(map(float, range(2000))))
    split = replace(split, catalogue=replace(split.catalogue, features=[price]))
    assert boosted(split)[-1].result["valid"]["accuracy"] > 0.98


def test_the_trees_of_the_best_epoch_are_kept():
    job, split = shop_job("lightgbm", learning_rate=0.8, patience=2, features=("all",))
    *points, outcome = train(job, split)
    best, model = outcome.result["best_epoch"], restored(outcome, job, split)
    assert len(curve(points)) == best + 2
    assert model.tree_count() == best * ROUNDS_PER_EPOCH
    errors = outcome.scale.predictions(score(model, split.valid.keys)) - split.valid.ratings
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(min(p["rmse"] for p in curve(points)))


def test_a_refit_counts_the_validation_rows_too():
    plain, again = (rc.compare("shop:2000", "lightgbm", epochs=2, refit=on) for on in (False, True))
    counts = [each["lightgbm"]._trained.model.means.counts.sum() for each in (plain, again)]
    assert counts[1] / counts[0] == pytest.approx(9 / 8, abs=0.01)


def test_a_rate_far_too_high_fails_and_names_the_setting():
    with pytest.raises(rc.ArenaError, match=r"learning rate \(100\)"):
        run("lightgbm", learning_rate=100.0)


def test_small_terms_of_an_explanation_are_summed_and_counted():
    terms = {(): 0.5} | {(n,): n + 1.0 for n in range(20)}
    table = _largest_terms(terms, list(map(str, range(20))))
    assert table["value"].sum() == sum(terms.values()) and table["term"][1] == "19"
    assert table["term"].iloc[-1] == f"{20 - MOST_TERMS} smaller terms"


def test_without_its_system_library_it_names_the_library(monkeypatch):
    usual = builtins.__import__

    def failing(name, *more, **named):
        if name == "lightgbm":
            raise OSError("libomp.dylib: no such file")
        return usual(name, *more, **named)

    monkeypatch.setattr(builtins, "__import__", failing)
    with pytest.raises(rc.InputError, match="brew install libomp"):
        run("lightgbm")
