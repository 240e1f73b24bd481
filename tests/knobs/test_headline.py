import pytest

from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.request import Request
from recsys_core.knobs.headline import question, who_is_ahead
from recsys_core.readers.loading import load
from recsys_core.registry.models import BUILT_IN, MODELS
from recsys_core.text.verdict import Verdict


def race(store, pool, name, **options):
    request = Request.of(store.datasets.add(load(name)), options)
    pool.complete(request.with_baselines())
    return Leaderboard(store, request.data, request.protocol, [p.id for p in request.plans()])


def text_of(said):
    return " ".join(map(str, [said.lead or "", *said.findings, *said.small_print])).strip()


def test_the_figures_are_the_charts_and_a_tie_is_said(store, pool):
    board = race(store, pool, "shop:20000", task="ranking", models="ease,ials")
    leader, rival = board.verdict.standings
    rule, text = board.baseline.result, text_of(who_is_ahead(board))
    assert text.startswith(
        f"{leader.label} is ahead: for {leader.valid['hit@10']:.0%} of customers, its top 10 holds "
        f"a product that they bought next, against {rule['valid']['hit@10']:.0%} for "
    )
    assert rival.tied_with_leader and f"{rival.label} is too close to call." in text
    final = leader.test["hit@10"].value, rule["test"]["hit@10"]
    assert text.endswith("On the final test it is {:.0%} against {:.0%}.".format(*final))


@pytest.mark.parametrize("task", ["rating", "like"])
def test_every_task_names_its_leader_and_its_rule(store, pool, task):
    board = race(store, pool, "shop:20000", task=task, models="bayes-fm", features="all")
    text = text_of(who_is_ahead(board))
    assert text.startswith(f"{board.verdict.standings[0].label} is ahead: it")
    assert "Biases, which goes by each user's and item's average" in text


@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_nobody_is_ahead_on_pure_chance(store, pool, task):
    said = who_is_ahead(board := race(store, pool, "toy", task=task, models="mf,gmf", epochs=3))
    assert said.lead is None and text_of(said) == board.verdict.text


def test_the_question_says_next_only_where_the_held_out_rows_are_later(ask):
    for split, end in ("latest", " next?"), ("random", "s?"):
        request = ask(task="ranking", split=split)
        assert question(request.data, request.protocol).endswith(end)


def test_every_model_can_be_said_in_a_few_plain_words():
    assert all(0 < len(MODELS[key].page_card.plainly) <= 55 for key in BUILT_IN)


def test_a_rule_that_wins_is_named_with_its_margin(store, pool):
    options = {"task": "ranking", "models": "mf", "bucket_size": 30, "epochs": 2}
    board = race(store, pool, "shop:20000", **options)
    (model,), rule = board.verdict.standings, board.baseline
    text = text_of(who_is_ahead(board))
    assert text.startswith(
        f"A simple rule, {rule.label}, is ahead: for {rule.result['valid']['hit@10']:.0%} of "
    )
    assert f"against {model.valid['hit@10']:.0%} for the best model, {model.label}." in text

    doubt = Verdict.DOUBTED(names="Mine", runs=1, doubt="it reads the answer")
    board.verdict.findings.append(doubt)
    assert doubt in who_is_ahead(board).findings
