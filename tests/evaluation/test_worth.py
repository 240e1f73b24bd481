"""What lists are worth, against calculations from the log itself."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import recsys_core as rc
from recsys_core.charts.plain_board import worth_board
from recsys_core.cli.main import main
from recsys_core.evaluation.intervals import Interval
from recsys_core.evaluation.worth import few_who_sway, why_unclear
from recsys_core.experiments.curve_metrics import offered_metrics
from recsys_core.knobs.headline import question, who_is_ahead
from recsys_core.text.phrases import amount
from recsys_core.text.worth import Question, Worth
from tests.evaluation.orders import CUTOFFS, TEST_FROM, VALID_FROM, shop_log

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")

LOG = shop_log()
ITEMS = sorted(set(LOG["item"]))
NAMES = ("value", "anticipated", "orders", "first_time", "first_time_value")


def by_hand(lists, log=LOG, repeats=True, start=TEST_FROM, end="2100"):
    """A row for each user of the period, and a column for each figure."""
    past, period = log[log.time < start], log[(log.time >= start) & (log.time < end)]
    had, found = set(zip(past.user, past["item"], strict=True)), {}
    for user, own in period.groupby("user"):
        own = own.assign(new=[(user, item) not in had for item in own["item"]])
        own = own if repeats else own[own.new]
        if len(own):
            hit = own[own["item"].isin(lists.get(user, ()))]
            value = hit.price * hit.quantity
            counts = hit["item"].nunique(), hit.invoice.nunique(), hit[hit.new]["item"].nunique()
            found[user] = value.sum(), *counts, value[hit.new].sum()
    return pd.DataFrame.from_dict(found, orient="index", columns=NAMES)


def served(model, log=LOG):
    lists = model.recommend(log.user.unique(), 10)
    return lists.groupby("user")["item"].agg(list).to_dict()


def as_predictions(lists):
    rows = [(user, item, n) for user, own in lists.items() for n, item in enumerate(own, 1)]
    return pd.DataFrame(rows, columns=["user", "item", "rank"])


def drawn_lists(seed, log=LOG):
    random = np.random.default_rng(seed)
    return {user: list(random.choice(ITEMS, 10, replace=False)) for user in log.user.unique()}


def figures(result, label, part="test", names=NAMES):
    row = result.table.set_index("label").loc[label]
    return [row[f"{part}_{name}@10"] for name in names]


def kinds(result):
    return [finding.kind for finding in result.verdict.worth]


@pytest.mark.parametrize("model", ["popular", "buy-again", "item-knn", "mf"])
def test_the_figures_are_those_of_the_lists_that_are_served(model):
    result = rc.compare(LOG, [model], repeat_items="include", epochs=2, **CUTOFFS)
    expected = by_hand(served(result[model])).mean()
    assert expected.min() > 0
    assert figures(result, result.table.label[0]) == pytest.approx(list(expected))


def test_without_repeats_only_first_purchases_count():
    result = rc.compare(LOG, ["item-knn"], repeat_items="exclude", **CUTOFFS)
    expected = by_hand(served(result["item-knn"]), repeats=False).mean()
    assert figures(result, "Item kNN", names=NAMES[:3]) == pytest.approx(list(expected[:3]))
    assert "test_first_time@10" not in result.table


def test_predictions_get_them_on_both_parts_with_a_paired_interval():
    lists = drawn_lists(0)
    mine = {"mine": as_predictions(lists)}
    result = rc.compare(LOG, ["popular"], predictions=mine, repeat_items="include", **CUTOFFS)
    assert figures(result, "mine") == pytest.approx(list(by_hand(lists).mean()))
    earlier = by_hand(lists, start=VALID_FROM, end=TEST_FROM)
    assert figures(result, "mine", "valid") == pytest.approx(list(earlier.mean()))

    rule = by_hand(served(result[result._board.baseline.id]))
    row = result.table.set_index("label").loc["mine"]
    for name in NAMES:
        gaps = by_hand(lists)[name] - rule[name]
        degrees = min(len(gaps) - 1, 2 * len(gaps) / (stats.kurtosis(gaps, fisher=False) - 1))
        expected = stats.t.interval(0.95, degrees, gaps.mean(), stats.sem(gaps))
        ends = [row[f"{name}@10_from_baseline{end}"] for end in ("_low", "_high")]
        assert ends == pytest.approx(expected)


def test_tied_scores_earn_the_mean_of_every_way_to_break_the_tie():
    tied = ITEMS[:13]
    scores = pd.DataFrame(
        [(u, i, 1.0) for u in set(LOG.user) for i in tied], columns=["user", "item", "score"]
    )
    scores.loc[scores["item"].isin(tied[:9]), "score"] = 2.0
    options = {"predictions": {"tied": scores}, "repeat_items": "include", "k": 11, **CUTOFFS}
    row = rc.compare(LOG, ["popular"], **options).table.set_index("label").loc["tied"]
    ways = [dict.fromkeys(LOG.user, (*tied[:9], *two)) for two in combinations(tied[9:], 2)]
    expected = np.mean([by_hand(lists).mean() for lists in ways], axis=0)
    assert [row[f"test_{name}@11"] for name in NAMES] == pytest.approx(list(expected))


def test_a_view_is_worth_nothing_and_does_not_make_a_purchase_a_repeat():
    bought = np.random.default_rng(0).random(len(LOG)) < 0.5
    log, lists = LOG.assign(event=np.where(bought, "purchase", "view")), drawn_lists(1)
    mine = {"mine": as_predictions(lists)}
    result = rc.compare(log, ["popular"], predictions=mine, repeat_items="include", **CUTOFFS)
    users = log[log.time >= TEST_FROM].user.nunique()
    assert figures(result, "mine") == pytest.approx(list(by_hand(lists, log[bought]).sum() / users))


def test_a_context_that_a_model_sees_leaves_each_purchase_counted_once():
    log = LOG.assign(device=np.where(LOG.invoice.str[-1] < "5", "phone", "desk"))
    data = rc.load(log, context_columns="device")
    options = {"features": "context.device", "k": len(ITEMS), "repeat_items": "include"}
    result = rc.compare(data, ["fm"], epochs=1, **options, **CUTOFFS)
    everything = by_hand(dict.fromkeys(LOG.user, ITEMS)).mean()
    found = [result.table[f"test_{name}@{len(ITEMS)}"][0] for name in NAMES]
    assert found == pytest.approx(list(everything))


def test_the_curve_offers_value_only_with_prices():
    result = rc.compare(LOG, ["mf"], epochs=2, **CUTOFFS)
    best = result.curves[result.curves.epoch == result.table.best_epoch[0]]
    assert best["value@10"].item() == pytest.approx(result.table["valid_value@10"][0])
    assert offered_metrics(result._board)[-1] == "value@10"
    plain = rc.compare(LOG[["user", "item", "time"]], ["mf"], epochs=2, **CUTOFFS)
    assert "value@10" not in offered_metrics(plain._board)
    assert not {"test_value@10", "test_orders@10"} & {*plain.table}
    assert plain.table["test_ndcg@10"][0] == result.table["test_ndcg@10"][0]
    assert plain.table["test_anticipated@10"][0] == result.table["test_anticipated@10"][0]


def test_where_no_purchase_is_judged_or_none_has_a_price_no_money_is_named():
    kinds_of = np.random.default_rng(0).choice(["view", "cart", "purchase"], len(LOG))
    carts = rc.compare(LOG.assign(event=kinds_of), ["item-knn"], hit_events="cart", **CUTOFFS)
    assert carts._board.worth is None and "test_value@10" not in carts.table
    blank = LOG.assign(price=LOG.price.where(LOG.time < TEST_FROM))
    result = rc.compare(blank, ["item-knn"], **CUTOFFS)
    assert "worth" not in result.verdict.text
    assert worth_board(result._board)[0][1] == "Items anticipated"


def test_a_sure_difference_that_is_small_is_called_small_and_not_close():
    assert why_unclear(Interval(2, 1, 3)).kind is Worth.TOO_SMALL
    assert why_unclear(Interval(1, -1, 3)).kind is Worth.NOT_CLEAR


def test_sampled_ranking_has_no_lists_to_be_worth_anything():
    result = rc.compare(LOG, ["popular"], sampled=True, **CUTOFFS)
    assert "test_value@10" not in result.table
    assert "value@10" not in offered_metrics(result._board)
    assert worth_board(result._board) is None


def test_the_verdict_and_the_table_give_totals_and_claim_no_cause(tmp_path, capsys):
    LOG.assign(price="£" + LOG.price.astype(str)).to_csv(path := tmp_path / "log.csv", index=False)
    result = rc.compare(path, ["buy-again"], repeat_items="include", **CUTOFFS)
    own, period = by_hand(served(result["buy-again"])).sum(), LOG[LOG.time >= TEST_FROM]
    whole = (period.price * period.quantity).sum()
    said = f"purchases worth {amount(own['value'], '£')}, out of {amount(whole, '£')}."
    assert said in result.verdict.text
    assert f"From {TEST_FROM} to {period.time.max():%Y-%m-%d}," in result.verdict.text
    assert f"{own['first_time']:,.0f} were new to them" in result.verdict.text
    assert kinds(result)[-1] is Worth.NO_CAUSE
    pairs = len(period.drop_duplicates(["user", "item"]))
    all_there_was = [amount(whole, "£"), "", f"{pairs:,}", f"{period.invoice.nunique():,}"]
    assert worth_board(result._board)[1][-1][1:5] == all_there_was
    flags = ["--cutoff", VALID_FROM, "--test-cutoff", TEST_FROM, "--repeat-items", "include"]
    main(["compare", str(path), "--models", "buy-again", *flags])
    assert "Value anticipated" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("repeats", "kind", "verb"),
    [("include", Question.REPEATS, "chooses"), ("exclude", Question.DISCOVERY, "discovers")],
)
def test_the_verdict_says_which_question_it_answered(repeats, kind, verb):
    result = rc.compare(LOG, ["item-knn"], repeat_items=repeats, **CUTOFFS)
    board = result._board
    assert kinds(result)[0] is kind
    assert verb in question(board.data, board.protocol)
    assert not set(who_is_ahead(board).findings) & set(result.verdict.worth)


def test_what_the_leader_is_worth_does_not_depend_on_who_else_is_in_the_race():
    alone, among = (
        rc.compare(LOG, ["item-knn", *more], repeat_items="exclude", **CUTOFFS).verdict.worth
        for more in ([], ["popular", "recent"])
    )
    assert Worth.AGAINST in [finding.kind for finding in alone]
    assert alone == among


def test_data_with_no_repeats_and_no_prices_gets_neither_paragraph():
    assert not rc.compare("shop:2000", ["popular"], task="ranking").verdict.worth


def test_one_huge_order_does_not_decide_a_comparison():
    """The lists beat the rule's for nearly everyone, and miss one order of a million."""
    plain = rc.compare(LOG, ["buy-again"], repeat_items="include", **CUTOFFS)
    rule = served(plain[plain._board.baseline.id])
    aisles = {u: [f"P{int(u[1:]) % 6 + 6 * n}" for n in range(10)] for u in LOG.user.unique()}
    late = LOG[LOG.time >= TEST_FROM]
    is_missed = [
        i in rule[u] and i not in aisles[u] for u, i in zip(late.user, late["item"], strict=True)
    ]
    log = LOG.copy()
    log.loc[late.index[is_missed][0], ["price", "quantity"]] = 1000.0, 1000
    mine = {"aisles": as_predictions(aisles)}
    result = rc.compare(log, ["buy-again"], predictions=mine, repeat_items="include", **CUTOFFS)
    gaps = (by_hand(aisles, log) - by_hand(rule, log))["value"].sort_values()
    assert gaps.sum() < 0 < gaps[1:].sum()
    assert kinds(result)[2:6] == [Worth.ONE_ORDER, Worth.AGAINST, Worth.NOT_CLEAR, Worth.FEW_HOLD]
    said = f"comes from 1 customer. Without them, it is {amount(gaps[1:].sum())}"
    assert said in result.verdict.text


def test_a_huge_order_that_both_lists_hold_leaves_the_difference_as_clear_as_it_was():
    options = {"repeat_items": "exclude", **CUTOFFS}
    plain = rc.compare(LOG, ["item-knn"], **options)
    own, rule = served(plain["item-knn"]), served(plain[plain._board.baseline.id])
    late = LOG[LOG.time >= TEST_FROM]
    shared = [i in own[u] and i in rule[u] for u, i in zip(late.user, late["item"], strict=True)]
    log = LOG.copy()
    log.loc[late.index[shared][0], ["price", "quantity"]] = 1000.0, 1000
    result = rc.compare(log, ["item-knn"], **options)
    assert Worth.NOT_CLEAR not in kinds(plain) + kinds(result)
    assert "A single order makes up 1,000,000 of that total." in result.verdict.text


def test_purchases_with_no_price_are_counted_in_the_verdict():
    log = LOG.assign(price=LOG.price.mask(LOG.index % 5 < 2))
    share = log[log.time >= TEST_FROM].price.isna().mean()
    result = rc.compare(log, ["item-knn"], repeat_items="include", **CUTOFFS)
    assert f"The purchases that have no price, {share:.0%} of them," in result.verdict.text


def test_a_log_of_views_and_carts_alone_counts_them_all():
    log = LOG.assign(event=np.resize(["view", "cart"], len(LOG)))
    row = rc.compare(log, ["item-knn"], **CUTOFFS).table.iloc[0]
    assert row["test_anticipated@10"] == pytest.approx(10 * row["test_precision@10"])
    assert "in activity" in rc.ab_test_size(log).text


@given(st.lists(st.integers(-1000, 1000), min_size=1, max_size=150))
def test_the_few_are_the_fewest_who_move_a_difference_by_half(gaps):
    net, most, few = sum(gaps), max(1, min(5, len(gaps) // 20)), few_who_sway(np.array(gaps, float))
    sways = [
        count
        for count in range(1, most + 1)
        if net and max(sum(sorted(gaps)[-count:]), -sum(sorted(gaps)[:count])) > abs(net) / 2
    ]
    assert (len(few.users) if few else None) == min(sways, default=None)
    if few:
        assert few.without == pytest.approx(net - sum(gaps[user] for user in few.users), abs=1e-6)
        assert few.are_against == (few.without * np.sign(net) > abs(net))


@pytest.mark.parametrize(
    ("number", "currency", "text"),
    [
        (267_912.4, "£", "£268,000"),
        (-1_459, "EUR", "−1,460 EUR"),
        (2.5, "$", "$2.50"),
        (42.4, "", "42"),
        (99.96, "", "100"),
        (0, "", "0"),
        (1.234e9, "", "1,230,000,000"),
    ],
)
def test_an_amount_has_three_figures_at_most(number, currency, text):
    assert amount(number, currency) == text
