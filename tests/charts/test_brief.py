"""The report's first page."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.charts.brief import render_brief
from recsys_core.charts.report import render_report
from recsys_core.evaluation.ab_size import Lift
from recsys_core.experiments.brief.advice import advice
from recsys_core.experiments.brief.bars import bars
from recsys_core.experiments.brief.cast import Cast
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.text.brief import Advice
from recsys_core.text.phrases import amount
from tests.clicks.tables import clicks
from tests.conftest import leaky_ratings
from tests.evaluation.orders import CUTOFFS, shop_log
from tests.evaluation.test_worth import as_predictions, by_hand, drawn_lists, served

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")

LOG = shop_log()
DISCOVERY = {"repeat_items": "exclude", **CUTOFFS}
JARGON = r"(?i)ndcg|rmse|\bauc\b|recall|validation|baseline|epoch|factors|seed|interval|@|\bnan\b"


def text_of(board):
    return html.unescape(" ".join(re.sub("<[^>]+>", " ", render_brief(board, "today")).split()))


def kinds(board):
    return [finding.kind for finding in advice(Cast(board))]


def test_it_recommends_the_leader_with_its_worth_against_the_rule():
    result = rc.compare(LOG, ["item-knn"], **DISCOVERY)
    board = result._board
    own, rule = (
        by_hand(served(result[n]), repeats=False).sum() for n in ("item-knn", board.baseline.id)
    )
    text = text_of(board)
    assert "Try Item kNN." in text
    assert f"anticipated purchases worth {amount(own['value'])}," in text
    gap = amount(own["value"] - rule["value"])
    assert (
        f"anticipated {gap} more than those of {board.baseline.label}, with a 95% range from"
        in text
    )
    assert f"it is {own['anticipated']:,.0f} against {rule['anticipated']:,.0f}." in text
    assert f"a listed product in {own['orders']:,.0f} of the" in text
    assert [bar.value for bar in bars(Cast(board)).bars] == pytest.approx(
        [own["value"], rule["value"]]
    )
    assert rc.ab_test_size(LOG).text in text
    for part in "How the lists look", "What was not measured", "The test to run next":
        assert part in text


def test_data_with_no_prices_gets_the_same_page_in_counts():
    result = rc.compare(LOG[["user", "item", "time"]], ["item-knn"], **DISCOVERY)
    own, text = by_hand(served(result["item-knn"]), repeats=False).sum(), text_of(result._board)
    total = result._board.runs[0].result["test_rows"]
    assert f"anticipated {own['anticipated']:,.0f} of the {total:,} items that users chose" in text
    assert "Money, as the data has no prices" in text
    assert "purchases worth" not in text


def test_on_chance_it_advises_the_rule():
    log = LOG.assign(item=np.random.default_rng(0).permutation(LOG["item"]))
    board = rc.compare(log, ["item-knn", "ease"], **DISCOVERY)._board
    assert kinds(board) == [Advice.RULE, Advice.RULE_BECAUSE]
    assert f"Give one {board.baseline.label} and the other what is in use today" in text_of(board)


def test_it_says_when_the_better_model_anticipates_less_money():
    first = rc.compare(LOG, ["item-knn"], **DISCOVERY)
    rule = served(first[first._board.baseline.id])
    own = served(first["item-knn"])
    pairs = zip(LOG.user, LOG["item"], strict=True)
    only_the_rules = [item in rule[user] and item not in own[user] for user, item in pairs]
    log = LOG.assign(price=np.where(only_the_rules, 500.0, 1.0))
    assert Advice.LESS_MONEY in kinds(rc.compare(log, ["item-knn"], **DISCOVERY)._board)


def test_it_points_out_postage_and_its_part_of_the_value():
    postage = LOG.drop_duplicates("invoice").assign(item="POST", price=4.0, quantity=1)
    log = pd.concat([LOG, postage])
    log["title"] = (
        log["item"].replace("POST", "Postage").str.replace(r"P(?=\d)", "Mug ", regex=True)
    )
    result = rc.compare(log, ["buy-again"], repeat_items="include", **CUTOFFS)
    lists = served(result[result._board.baseline.id], log)
    value = by_hand({user: {"POST"} & {*own} for user, own in lists.items()}, log)["value"].sum()
    assert "Postage looks like no product" in text_of(result._board)
    assert f"It accounts for {amount(value)} of the value above." in text_of(result._board)


def test_predictions_that_beat_the_rule_are_its_subject_and_on_its_chart(monkeypatch):
    # Half of the answers stand in for a good system.
    monkeypatch.setattr("recsys_core.experiments.leaderboard.far_above", lambda *beside: None)
    log = LOG.assign(item=np.random.default_rng(0).permutation(LOG["item"]))
    answers = rc.split(log, **DISCOVERY).test.drop_duplicates(["user", "item"])
    known = answers.sample(frac=0.5, random_state=0)[["user", "item"]].assign(score=1, part="test")
    models = ["item-knn", "ease", "rp3beta", "ials", "popular", "recent"]
    board = rc.compare(log, models, predictions={"Mine": known}, **DISCOVERY)._board
    text = text_of(board)
    assert kinds(board)[0] is Advice.NO_WINNER
    assert "the lists of Mine anticipated" in text and "Give one Mine and" in text
    assert "Mine" in [bar.name for bar in bars(Cast(board)).bars]
    assert "Whatever is in use today, unless" in text


def test_a_run_that_did_not_finish_is_counted(store, pool, ask):
    request = ask("mf", epochs=1)
    waiting = store.enqueue(ask("nfm").plans())
    runs = [*pool.complete(request.with_baselines()), *waiting]
    board = Leaderboard(store, request.data, request.protocol, [run.id for run in runs])
    assert Advice.UNFINISHED in kinds(board)


def test_it_sets_the_model_against_what_was_brought_in_and_sizes_the_lift_that_is_wanted():
    lists = drawn_lists(0)
    result = rc.compare(LOG, ["item-knn"], predictions={"live": as_predictions(lists)}, **DISCOVERY)
    gap = (by_hand(served(result["item-knn"]), repeats=False) - by_hand(lists, repeats=False)).sum()
    assert f"{amount(gap['value'])} more than those of live," in text_of(result._board)
    page = html.unescape(render_report(result._board, lift=Lift(0.25, "value")))
    assert rc.ab_test_size(LOG, 0.25, "value").text in page


def test_with_no_currency_it_names_the_column_that_the_amounts_come_from():
    log = LOG.drop(columns="price").assign(price_cents=(LOG.price * 100).round())
    text = text_of(rc.compare(log, ["item-knn"], **DISCOVERY)._board)
    assert "in the unit of the column “price_cents”" in text


CASES = {
    "ratings": lambda: rc.compare("shop:4000", ["mf"], epochs=3),
    "likes": lambda: rc.compare("shop:4000", ["mf"], task="like", epochs=3),
    "ranking": lambda: rc.compare(
        "shop:4000", ["item-knn", "mf"], task="ranking", epochs=1, seeds=2
    ),
    "sampled": lambda: rc.compare(LOG, ["item-knn"], sampled=True),
    "clicks": lambda: rc.compare(rc.load(clicks(), label_column="label"), ["fm"], epochs=2),
    "rules alone": lambda: rc.compare(LOG, ["popular", "recent"]),
    "too few": lambda: rc.compare(shop_log(users=6, orders=200), ["item-knn"]),
    "a leak": lambda: rc.compare(leaky_ratings(), ["fm"], features="context.mood", epochs=2),
}


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_comparison_gets_one_with_no_jargon(case):
    board = CASES[case]()._board
    text = text_of(board)
    assert not re.findall(JARGON, text)
    assert (kinds(board)[0] is Advice.NONE) == (case in ("rules alone", "too few", "a leak"))
    assert (Advice.DOUBTED in kinds(board)) == (case == "a leak")
    assert (kinds(board)[0] is Advice.MODEL) == (" leads: " in board.verdict.text)


def test_a_label_that_tells_of_the_knobs_never_reaches_the_report(store, pool, ask):
    request = ask("mf", epochs=1)
    before, now = (
        pool.complete(ask("mf", epochs=1, factors=n).with_baselines())[-1] for n in (4, 8)
    )
    roles = {now.id: "now", before.id: "before"}
    board = Leaderboard(store, request.data, request.protocol, list(roles), roles)
    assert any("(before)" in entry.label for entry in board.entries)
    page = render_report(board)
    assert "(before)" not in page
    assert page.index("The test to run next") < page.index("<h2>Leaderboard")
    assert [bar.name for bar in bars(Cast(board)).bars] == ["MF", "Biases"]
