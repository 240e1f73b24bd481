"""The figure for items with no history, against a calculation from the log itself."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import recsys_core as rc
from recsys_core.charts.report import render_report
from recsys_core.cli.main import main
from recsys_core.evaluation.new_item_verdict import judge_new_items
from recsys_core.evaluation.new_items import Arrivals, NewItemEvaluator
from recsys_core.evaluation.standings import ScoredRun, rank
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.results import results_table
from recsys_core.knobs.headline import who_is_ahead
from recsys_core.metrics import mean_of
from recsys_core.scoring import lists
from recsys_core.scoring.scorers import Candidates
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.tasks import Ranking
from recsys_core.text.verdict import NewItems as Say
from tests.scoring.logs import launches, with_column

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")

LOG, ITEMS = launches(0)
# Or items would tie, and the last bit of a product would decide between them.
ITEMS["price"] = np.random.default_rng(0).random(len(ITEMS))
VALID_FROM, TEST_FROM = "2024-03-01", "2024-03-20"
CUTOFFS = {"cutoff": VALID_FROM, "test_cutoff": TEST_FROM, "repeat_items": "include"}
QUICK = {"features": "all", "epochs": 6, **CUTOFFS}
NAME = "new_item_ndcg@10"
DATA = rc.load(LOG, items=ITEMS)
PROTOCOL = Protocol.from_options(DATA.summary, CUTOFFS)
SPLIT = split_dataset(DATA, PROTOCOL).final


def by_hand(score, k=10, trained_until=TEST_FROM, start=TEST_FROM, end="2100"):
    """Each known user's NDCG. Tied items get the mean gain of their places."""
    past, period = LOG[LOG.time < trained_until], LOG[(LOG.time >= start) & (LOG.time < end)]
    new = sorted(set(period.item) - set(past.item))
    gains, found = np.r_[1 / np.log2(np.arange(k) + 2), np.zeros(len(new))], []
    for user, own in period[period.item.isin(new) & period.user.isin(past.user)].groupby("user"):
        scores, took = pd.Series(score(user, new), new), set(own.item)
        order = scores.dropna().sort_values(ascending=False)
        earned = pd.Series(gains[: len(order)], order.index).groupby(order).transform("mean")
        found.append(earned[earned.index.isin(took)].sum() / gains[: len(took)].sum())
    return np.array(found), new


def kinds(verdict):
    return [finding.kind for finding in verdict.findings]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("two-tower", {}),
        ("fm", {"k": 3}),
        ("fm", {"refit": False}),
        ("fm", {"sampled": True}),
        ("deepfm", {}),
    ],
)
def test_a_run_has_the_figure_of_the_scores_that_it_serves(model, options):
    result = rc.compare(DATA, [model], **QUICK | options)
    k, served = options.get("k", 10), result[model]
    expected, new = by_hand(
        lambda user, items: served.predict(user, items)["score"].to_numpy(),
        k,
        TEST_FROM if options.get("refit", True) else VALID_FROM,
    )
    row, name = result.table.set_index("model").loc[model], f"new_item_ndcg@{k}"
    assert row[f"test_{name}"] == pytest.approx(expected.mean(), abs=1e-6)
    margin = 1.96 * expected.std(ddof=1) / len(expected) ** 0.5
    assert row[f"test_{name}_high"] - row[f"test_{name}"] == pytest.approx(margin, rel=0.05)
    assert result.verdict.new_items.arrivals[:2] == (len(new), len(expected))
    assert row["new_item_note"] == "" and name not in result.curves


def test_validation_knows_only_its_own_period():
    result = rc.compare(DATA, ["fm"], refit=False, **QUICK)

    def score(user, items):
        return result["fm"].predict(user, items)["score"].to_numpy()

    expected, _ = by_hand(score, 10, VALID_FROM, VALID_FROM, TEST_FROM)
    found = result.table.set_index("model").loc["fm", f"valid_{NAME}"]
    assert found == pytest.approx(expected.mean(), abs=1e-6)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 6), st.integers(1, 30), st.booleans())
def test_ties_and_gaps_earn_what_a_random_order_would(seed, levels, k, has_others):
    random, catalogue = np.random.default_rng(seed), SPLIT.catalogue
    own = random.integers(levels + 1, size=SPLIT.history.seen.shape).astype(np.float32)
    others = np.zeros(own.shape[1], np.float32) if has_others else None
    table = pd.DataFrame(own, catalogue.user_ids, catalogue.item_ids)
    table = table if has_others else table.replace(0, np.nan)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lists, "SCORES_PER_BLOCK", 5000)
        evaluator = NewItemEvaluator(SPLIT, "test", replace(PROTOCOL.task, k=k))
        figure = evaluator(Candidates(own=sparse.csr_array(own), others=others))
    expected, _ = by_hand(lambda user, items: table.loc[user, items].to_numpy(), k)
    assert figure.values == {f"new_item_ndcg@{k}": pytest.approx(expected.mean())}


def test_equal_scores_are_not_ordered_by_code_or_by_later_sales():
    same = Candidates(others=np.ones(len(SPLIT.item_counts), np.float32))
    figure = NewItemEvaluator(SPLIT, "test", PROTOCOL.task)(same)
    by_code, _ = by_hand(lambda user, items: -np.arange(len(items)), 10)
    assert figure.values[NAME] == pytest.approx(figure.arrivals.random)
    assert by_code.mean() > figure.arrivals.random + 0.02


def test_the_shuffles_show_how_far_an_order_that_means_nothing_can_get():
    random, evaluator = np.random.default_rng(0), NewItemEvaluator(SPLIT, "test", PROTOCOL.task)
    orders = random.random((60, len(SPLIT.item_counts)), np.float32)
    figures = [evaluator(Candidates(others=order)) for order in orders]
    values, shuffled = [f.values[NAME] for f in figures], figures[0].influence[f"shuffled/{NAME}"]
    assert shuffled.std() == pytest.approx(np.std(values), rel=0.25)
    assert shuffled.mean() == pytest.approx(figures[0].arrivals.random, abs=shuffled.std() / 3)


def test_a_context_that_a_model_sees_leaves_the_users_paired():
    data = rc.load(with_column(LOG, 0, sky=["sun", "rain"]), items=ITEMS, context_columns="sky")
    table = rc.compare(data, ["two-tower"], **QUICK).table.set_index("model")
    random = by_hand(lambda user, items: np.zeros(len(items)))[0].mean()
    assert table.loc["two-tower", f"test_{NAME}_low"] > random


def test_the_verdict_gives_their_share_and_who_serves_them():
    result = rc.compare(DATA, ["two-tower", "ease"], **QUICK)
    table, verdict = result.table.set_index("model"), result.verdict
    _, new = by_hand(lambda user, items: np.zeros(len(items)))
    pairs = LOG[LOG.time >= TEST_FROM].drop_duplicates(["user", "item"])
    assert kinds(verdict.new_items) == [Say.SHARE, Say.ONLY]
    assert f"{len(new)} items were new" in verdict.text
    assert f"{pairs.item.isin(new).mean():.1%} of what users chose" in verdict.text
    assert verdict.new_items.best == table.loc["two-tower", "id"]
    assert np.isnan(table.loc["ease", f"test_{NAME}"])
    assert "no item features" in table.loc["ease", "new_item_note"]
    assert not any(isinstance(f.kind, Say) for f in who_is_ahead(result._board).findings)
    figure = f"{table.loc['two-tower', f'test_{NAME}']:.4f}"
    for page in render_report(result._board), result._repr_html_():
        assert "New-item NDCG@10" in page and figure in page and "cannot score" in page


@pytest.mark.parametrize(("items", "advice"), [(ITEMS, Say.USE_FEATURES), (None, Say.ADD_FEATURES)])
def test_where_no_run_can_score_them_the_verdict_says_what_would(items, advice):
    result = rc.compare(rc.load(LOG, items=items), ["ease"], **CUTOFFS)
    assert kinds(result.verdict.new_items) == [Say.SHARE, Say.NONE_CAN, advice]
    assert result.verdict.new_items.best is None and result.table[f"test_{NAME}"].isna().all()


def test_other_splits_and_periods_without_new_items_say_nothing_of_them():
    result = rc.compare(DATA, ["popular"], split="random")
    assert result.verdict.new_items is None and f"test_{NAME}" not in result.table
    old = LOG[LOG.item.isin(LOG.item[LOG.time < VALID_FROM])]
    result = rc.compare(rc.load(old, items=ITEMS), ["fm"], **QUICK)
    assert result.verdict.new_items.findings == []
    assert result.table["new_item_note"].str.startswith("no known user took").all()


def test_the_command_line_shows_it(tmp_path, capfd):
    LOG.to_csv(log := tmp_path / "log.csv", index=False)
    ITEMS.to_csv(items := tmp_path / "items.csv", index=False)
    command = ["compare", str(log), "--items", str(items), "--models", "fm,ease"]
    command += ["--features", "all", "--epochs", "3", "--workers", "1"]
    assert main([*command, "--json"]) == 0
    printed = json.loads(capfd.readouterr().out)
    runs = {run["model"]: run for run in printed["runs"]}
    assert NAME not in runs["ease"]["test"] and "cannot score" in runs["ease"]["new_item_note"]
    own = next(each for each in printed["standings"] if each["ids"] == [runs["fm"]["id"]])
    value, low, high = own["test"][NAME]
    assert low < value == runs["fm"]["test"][NAME] < high
    assert printed["verdict"]["new_items"]["items"] > 0
    assert main(command) == 0
    text = capfd.readouterr().out
    assert f"{value:.4f}" in text and "A random order" in text and "no item features" in text


def test_predictions_have_it_where_they_score_new_items():
    random = np.random.default_rng(0)
    every = pd.merge(LOG[["user"]].drop_duplicates(), LOG[["item"]].drop_duplicates(), "cross")
    every["score"] = random.random(len(every))
    old = every[every.item.isin(LOG.item[LOG.time < VALID_FROM])]
    result = rc.compare(DATA, ["popular"], predictions={"all": every, "old": old}, **CUTOFFS)
    table, scores = result.table.set_index("label"), every.set_index(["user", "item"])["score"]
    expected, _ = by_hand(lambda user, items: scores[user][items].to_numpy())
    assert table.loc["all", f"test_{NAME}"] == pytest.approx(expected.mean())
    assert "no score for any" in table.loc["old", "new_item_note"]
    assert kinds(result.verdict.new_items) == [Say.SHARE, Say.LIKE_RANDOM]


def test_predictions_that_know_who_took_the_new_items_are_doubted():
    _, new = by_hand(lambda user, items: np.zeros(len(items)))
    old = pd.merge(LOG[["user"]].drop_duplicates(), ITEMS[["item"]][:30], "cross")
    answers = LOG.loc[LOG.item.isin(new), ["user", "item"]].drop_duplicates()
    options = CUTOFFS | {"predictions": {"seer": pd.concat([old, answers])}, "k": 3}
    verdict = rc.compare(DATA, ["popular"], **options).verdict
    assert verdict.new_items.best is None and "seer is too good to be true" in verdict.text


def test_a_run_that_was_stored_without_it_is_not_called_unable():
    board = rc.compare(DATA, ["fm"], **QUICK)._board
    run = next(run for run in board.runs if run.plan.model == "fm")
    result = {name: value for name, value in run.result.items() if name != "new_items"}
    for part in "valid", "test":
        result[part] = {name: value for name, value in result[part].items() if name != NAME}
    board.store.database.change(
        "UPDATE runs SET result = ? WHERE id = ?", json.dumps(result), run.id
    )
    board = Leaderboard.of(board.store, board.runs)
    assert kinds(board.verdict.new_items) == [Say.SHARE, Say.UNMEASURED]
    assert "stored before" in results_table(board).set_index("model").loc["fm", "new_item_note"]
    assert "cannot score" not in render_report(board)


def judged(users=200, luck=0.0, **runs):
    """Each run is its validation figure, or None, and its test figure. Random gets 0.1."""
    random, task, scored = np.random.default_rng(0), Ranking(), {}
    for label, (valid, test) in runs.items():
        influence = {
            n: mean_of(random.normal(0, 0.2, users)).influence for n in task.quoted_metrics
        }
        influence |= {NAME: influence[task.metric], f"random/{NAME}": np.zeros(users)}
        influence[f"shuffled/{NAME}"] = random.normal(0.1, luck, 100)
        main = dict.fromkeys(task.quoted_metrics, 0.2)
        figures = main | ({NAME: valid} if valid else {}), main | {NAME: test}
        scored[label] = ScoredRun(label, label, *figures, influence, 1, 1, tried_new_items=True)
    standings = rank(list(scored.values()), None, task)
    return judge_new_items(standings, scored, Arrivals(50, users, 0.1, 0.1), Ranking(), PLAIN)


PLAIN = replace(DATA.summary, repeated_rows=0)


@pytest.mark.parametrize(
    ("runs", "best", "said"),
    [
        ({"a": (0.2, 0.2), "b": (0.3, 0.3)}, "b", [Say.BEST]),
        ({"a": (0.2, 0.31), "b": (0.3, 0.3)}, "b", [Say.BEST, Say.TIED]),
        ({"a": (0.2, 0.5), "b": (0.3, 0.3)}, "b", [Say.BEATEN_ON_TEST]),
        ({"a": (0.2, 0.1), "b": (0.3, 0.11)}, None, [Say.FIRST_LIKE_RANDOM]),
        ({"a": (None, 0.2), "b": (None, 0.3)}, "b", [Say.BEST, Say.CHOSEN_ON_TEST]),
        ({"a": (None, 0.31), "b": (0.1, 0.3)}, "b", [Say.BEST, Say.TIED]),
        ({"luck": 0.15, "a": (0.3, 0.3)}, None, [Say.LIKE_RANDOM]),
        ({"users": 9, "a": (0.9, 0.9)}, None, [Say.LIKE_RANDOM, Say.RESTS_ON_FEW]),
    ],
)
def test_validation_chooses_the_run_and_the_test_judges_it(runs, best, said):
    verdict = judged(**runs)
    assert (verdict.best, kinds(verdict)) == (best, [Say.SHARE, *said]) and verdict.text
