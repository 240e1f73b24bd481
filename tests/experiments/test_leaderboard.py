import shlex

import pytest

import recsys_core as rc
from recsys_core.cli.arguments import given
from recsys_core.cli.main import parse
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.reproduce import command_line, python_lines
from recsys_core.experiments.request import Request
from recsys_core.experiments.results import results_table
from tests.findings import said


def test_runs_on_different_splits_are_never_ranked_together(store, pool, ask):
    runs = pool.complete([*ask().plans(), *ask(split="random").plans()])
    with pytest.raises(rc.InputError, match="cannot be compared"):
        Leaderboard.of(store, runs)


def test_seeds_make_one_entry_and_a_failed_run_is_not_ranked(store, pool, ask):
    wild = ask(optimizer="sgd", learning_rate=1000).plans()
    board = Leaderboard.of(store, pool.complete([*wild, *ask("bias,mf", seeds=3).plans()]))
    *ranked, (failed, no_standing) = board.ranked()
    assert [len(standing.ids) for _, standing in ranked] == [3, 3]
    assert (failed.status, no_standing) == ("failed", None)
    assert results_table(board)["test_rmse"].isna().tolist() == [False] * 6 + [True]


def test_two_runs_given_one_name_are_not_taken_for_seeds(store, pool, ask):
    runs = pool.complete(ask("mf,gmf").plans())
    for run in runs:
        store.annotate(run.id, "Mine", "")
    assert len(Leaderboard.of(store, store.all_runs()).verdict.standings) == 2


@pytest.mark.parametrize(
    "options",
    [
        {"models": "nfm", "layers": "none", "features": "age,styles", "bucket_size": 50},
        {"models": "mf", "task": "like", "threshold": 5, "split_seed": 3, "learning_rate": 1e-5},
        {"models": "ease", "task": "ranking", "k": 3, "sampled": True, "split": "time"},
    ],
)
def test_the_reproducing_lines_give_the_same_run(store, ask, options):
    request = ask(epochs=1, **options)
    (plan,) = request.plans()
    parsed = parse(shlex.split(command_line(plan, request.data))[1:])
    again = Request.of(rc.load(parsed.data).summary, given(parsed, parsed.settings))
    assert again.plans()[0].id == plan.id
    names = {}
    exec(python_lines(plan, request.data), names)
    assert names["result"].table["id"].tolist() == [plan.id]


def test_a_verdict_with_no_baseline_or_with_runs_to_go_says_so(store, pool, ask):
    runs = pool.complete(ask("mf,gmf").plans())
    assert "baseline is not trained" in Leaderboard.of(store, runs).sentence
    pool.complete(ask().baselines())
    board = Leaderboard.of(store, runs)
    assert board.sentence == board.verdict.text
    assert (results_table(board)["from_baseline_low"] < results_table(board)["from_baseline"]).all()
    store.enqueue(ask("fm").plans())
    assert Leaderboard.of(store, store.all_runs()).sentence.startswith("So far, with 1 of 4")


def test_a_run_that_is_clearly_worse_than_the_baseline_is_flagged_so(store, pool, ask):
    board = Leaderboard.of(store, pool.complete(ask(bucket_size=2, epochs=2).with_baselines()))
    flags = said(board.flags(*board.ranked()[-1]))
    assert "worse than the baseline" in flags and "no better than the baseline" not in flags
    assert board.sentence.endswith("is clearly worse than the baseline.")


@pytest.mark.parametrize("status", ["failed", "stopped", "absent"])
def test_where_no_model_finished_there_is_no_advice(status, store, pool, ask):
    request = ask(task="ranking", split="time", optimizer="sgd", learning_rate=1000)
    plans = request.baselines() if status == "absent" else request.with_baselines()
    pool.complete(request.baselines() if status == "stopped" else plans)
    if status == "stopped":
        store.enqueue(request.plans())
        store.stop([plan.id for plan in request.plans()])
    board = Leaderboard.of(store, store.runs(plan.id for plan in plans))
    assert {run.status for run in board.runs} - {"finished"} == {status} - {"absent"}
    assert board.sentence.startswith("Only simple rules have finished, so there is no advice.")
    assert "Use " not in board.sentence and "beats" not in board.sentence
