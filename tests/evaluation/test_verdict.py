import json
from dataclasses import replace

import numpy as np
import pytest

from recsys_core.evaluation.intervals import Measurement, effect
from recsys_core.evaluation.verdict import ScoredRun, judge
from recsys_core.readers.loading import load
from recsys_core.registry.defaults import resolve
from recsys_core.registry.models import MODELS
from recsys_core.splits.protocol import Protocol
from recsys_core.splits.split import split_dataset
from recsys_core.tasks import Like, Ranking, Rating
from recsys_core.training.job import Job
from recsys_core.training.loop import train

RATING, RANKING = Protocol(Rating()), Protocol(Ranking())


def run(label, test, valid=None, seconds=1.0, seed=0, users=400, protocol=RATING, **figures):
    """Its metrics have a standard error of about 0.002."""
    names = protocol.task.metrics
    influence = np.random.default_rng([seed, *label.encode()]).normal(0, 0.002 / users**0.5, users)
    return ScoredRun(
        f"{label}-{seed}",
        label,
        dict.fromkeys(names, test if valid is None else valid),
        dict.fromkeys(names, test) | figures,
        dict.fromkeys(names, influence - influence.mean()),
        seconds,
        100,
    )


BIASES = run("Biases", 0.95, seconds=0.01)


def test_it_names_the_leader_its_margin_its_equals_and_the_cheapest():
    runs = [BIASES, run("MF", 0.913, seconds=2), run("NFM", 0.912, seconds=9), run("MLP", 0.935)]
    verdict = judge(runs, BIASES, RATING)
    assert json.loads(json.dumps(verdict.to_dict())) == {
        "best": "NFM-0",
        "tied_with": ["MF-0"],
        "text": str(verdict),
    }
    assert verdict.text == (
        "NFM leads: its ratings are typically off by 0.912, 4.0% less than with the baseline, "
        "Biases (0.950). MF cannot be told apart from it; MF trains faster (2.0 s)."
    )
    nfm, mf, mlp, biases = verdict.standings
    assert [s.beats_baseline for s in verdict.standings] == [True, True, True, False]
    assert nfm.from_leader is None and biases.from_baseline is None
    assert mf.from_leader.low < 0 < mlp.from_leader.low
    assert mlp.from_baseline.value == pytest.approx(-0.015)


def test_validation_chooses_the_leader_and_a_reversal_on_test_is_admitted():
    verdict = judge([BIASES, run("MF", 0.93, valid=0.9), run("NFM", 0.91)], BIASES, RATING)
    assert (verdict.best, verdict.tied_with) == ("MF-0", [])
    assert "no clear winner" in verdict.text and "NFM is clearly better on test" in verdict.text


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        ([], "No run has finished"),
        ([BIASES], "Only the baseline, Biases, has finished"),
        ([run("MF", 0.91)], "MF leads"),
        ([BIASES, run("MF", 0.99)], "Nothing clearly beats the baseline, Biases"),
        ([run("MF", 0.949)], "Nothing clearly beats the baseline, Biases"),
        ([run("MF", 0.99, valid=0.9)], "MF, is worse on test"),
        ([run("MF", 0.946, valid=0.9), run("FM", 0.942)], "on test only FM clearly beats"),
        ([run("MF", 0.9), run("FM", 0.93)], "clearly ahead of every other run"),
        ([run(f"NFM, {n} factors", 0.9, seconds=n) for n in range(1, 51)], "49 other runs cannot"),
    ],
)
def test_each_situation_has_its_own_short_sentence(runs, words):
    text = judge(runs, BIASES, RATING).text
    assert words in text
    assert len(text.split()) <= 45


def test_no_runs_have_no_leader():
    assert judge([], None, RATING).best is None


def test_without_a_baseline_none_is_mentioned():
    alone = judge([run("MF", 0.91)], None, RATING)
    pair = judge([run("MF", 0.91), run("GMF", 0.95)], None, RATING)
    assert "Only MF has finished" in alone.text and "less than with GMF" in pair.text
    assert "baseline" not in alone.text + pair.text
    assert pair.standings[0].from_baseline is None


@pytest.mark.parametrize("users", [1, 2, 9])
def test_a_handful_of_users_decides_nothing(users):
    runs = [run("Biases", 0.95, users=users), run("MF", 0.5, users=users)]
    verdict = judge(runs, runs[0], RATING)
    assert "too few" in verdict.text
    assert verdict.tied_with == ["Biases-0"] and not verdict.standings[0].beats_baseline


def test_few_users_and_no_held_out_rows_are_pointed_out():
    runs = [run("Biases", 0.95, users=20), run("MF", 0.9, users=20)]
    assert judge(runs, runs[0], RATING).text.endswith("only 20 test users.")
    assert "Nothing was held out" in judge(runs, runs[0], replace(RATING, split="none")).text


def test_seeds_form_one_standing_whose_spread_counts():
    def verdict_on(*values):
        return judge([run("MF", value, seed=n) for n, value in enumerate(values)], BIASES, RATING)

    steady, erratic = verdict_on(0.921, 0.919, 0.92), verdict_on(0.96, 0.88, 0.92)
    assert erratic.best == "MF-1" and erratic.tied_with == []
    assert erratic.standings[0].ids == ["MF-1", "MF-2", "MF-0"]
    assert erratic.standings[0].test["rmse"].value == pytest.approx(0.92)
    assert steady.standings[0].beats_baseline and not erratic.standings[0].beats_baseline


def test_more_comparisons_widen_differences_but_not_a_runs_own_interval():
    others = [run(f"Other {n}", 0.99) for n in range(20)]
    few, many = (
        judge([run("MF", 0.9), *rest], BIASES, RATING).standings[0] for rest in ([], others)
    )
    assert many.from_baseline.high > few.from_baseline.high
    assert many.test == few.test


def test_a_run_ties_with_its_own_copy():
    mf = run("MF", 0.9)
    assert judge([mf, replace(mf, id="FM-0", label="FM")], None, RATING).tied_with == ["FM-0"]


@pytest.mark.parametrize(
    ("protocol", "hits", "words"),
    [
        (Protocol(Like(4)), 0, "above a disliked one 80.0% of the time, against 60.0%"),
        (Protocol(Ranking(k=5)), 0.9, "90% of its top-5 lists hold an item"),
        (Protocol(Ranking(k=5, sampled=True)), 0.9, "90% of its sampled top-5 lists"),
        (Protocol(Ranking(k=5)), 0.5, "scoring 0.800 out of 1, against 0.600"),
    ],
)
def test_the_margin_is_in_plain_units_that_agree_with_the_lead(protocol, hits, words):
    runs = [
        run("Base", 0.6, protocol=protocol),
        run("MF", 0.8, protocol=protocol, **{"hit@5": hits}),
    ]
    assert words in judge(runs, runs[0], protocol).text


def test_large_rating_scales_are_written_out():
    runs = [run("Biases", 2500.0), run("MF", 1250.0)]
    assert "off by 1,250, 50.0% less" in judge(runs, runs[0], RATING).text


@pytest.mark.parametrize(("name", "beaten"), [("toy", False), ("shop:40000", True)])
def test_trained_models_beat_the_baseline_only_where_there_is_something_to_learn(name, beaten):
    data = load(name)
    protocol = Protocol.from_options(data.summary, {"task": "rating"})
    split, runs = split_dataset(data, protocol), []
    for key in ("bias", "fm") if beaten else ("bias", "mf", "mlp"):
        used = resolve(
            MODELS[key], data.summary, protocol.task, {"features": ("all",), "epochs": 15}
        )
        *_, outcome = train(Job.of(MODELS[key], used, protocol.task), split)
        result = outcome.result
        runs.append(ScoredRun(key, key, result["valid"], result["test"], outcome.influence, 1, 1))
    verdict = judge(runs, runs[0], protocol)
    assert any(standing.beats_baseline for standing in verdict.standings) == beaten
    assert verdict.text.startswith("fm leads" if beaten else "Nothing clearly beats the baseline")


def imported(label, test, validated=True, **more):
    made = replace(run(label, test, **more), train_seconds=None, parameters=None)
    return made if validated else replace(made, valid={})


def test_only_runs_that_were_trained_here_are_said_to_train_faster():
    runs = [imported("old", 0.912), run("MF", 0.913, seconds=2)]
    assert judge(runs, BIASES, RATING).text.endswith("MF cannot be told apart from it.")
    verdict = judge([*runs, run("FM", 0.9125, seconds=3)], BIASES, RATING)
    assert verdict.best == "old-0"
    assert verdict.text.endswith("MF trains faster (2.0 s).")


def test_a_run_without_validation_comes_after_one_whose_validation_is_undefined():
    runs = [imported("old", 0.8, validated=False), run("MF", 0.9, valid=float("nan"))]
    assert judge(runs, BIASES, RATING).best == "MF-0"


def test_with_no_validated_run_nothing_leads():
    runs = [imported("old", 0.9, validated=False), imported("older", 0.96, validated=False)]
    verdict = judge(runs, BIASES, RATING)
    assert (verdict.best, verdict.tied_with) == (None, [])
    assert [standing.from_leader for standing in verdict.standings] == [None, None]
    assert verdict.text == (
        "old on test: its ratings are typically off by 0.900, 5.3% less than with the baseline, "
        "Biases (0.950). older is clearly worse than the baseline, Biases: its ratings are "
        "typically off by 0.960. old and older have no validation rows, so they cannot be the "
        "leader."
    )
    close = judge([imported("old", 0.949, validated=False)], BIASES, RATING)
    assert close.text.startswith("old does not clearly beat the baseline, Biases: its ratings")
    few = judge([imported("old", 0.9, False, users=5)], run("Biases", 1, users=5), RATING)
    assert few.text.startswith("5 test users are too few")


def lists(label, ndcg, hits, valid=None, hit_spread=1):
    made = run(label, ndcg, valid, protocol=RANKING, **{"hit@10": hits})
    spread = {"hit@10": made.influence["hit@10"] * hit_spread}
    return replace(made, influence=made.influence | spread)


@pytest.mark.parametrize(
    ("hits", "hit_spread", "quoted"),
    [
        (0.815, 1, "scoring 0.400 out of 1, against 0.300"),
        (0.9, 50, "scoring 0.400 out of 1, against 0.300"),
        (0.9, 1, "90% of its top-10 lists hold an item the user really chose, against 81%"),
    ],
    ids=["under the floor", "within its interval", "clear"],
)
def test_a_hit_rate_is_quoted_only_where_its_own_gap_is_clear(hits, hit_spread, quoted):
    better, worse = lists("EASE", 0.4, hits, hit_spread=hit_spread), lists("MF", 0.3, 0.806)
    for runs, baseline in [
        ([better], worse),
        ([better, worse], None),
        ([better, lists("MF", 0.3, 0.806, valid=0.5)], None),
        ([replace(better, valid={})], worse),
    ]:
        assert quoted in judge(runs, baseline, RANKING).text


def sure(label, test, **more):
    """Its interval is far narrower than the floor."""
    made = run(label, test, **more)
    return replace(made, influence={name: each / 100 for name, each in made.influence.items()})


@pytest.mark.parametrize("others", [[], [run("MLP", 0.88)]])
def test_a_lead_that_a_seed_could_give_is_a_tie_whatever_else_is_on_the_board(others):
    verdict = judge([sure("MF", 0.8591), sure("NFM", 0.8601), *others], BIASES, RATING)
    assert verdict.standings[1].from_leader.low > 0
    assert verdict.tied_with == ["NFM-0"]
    assert "NFM cannot be told apart" in verdict.text and "clearly ahead" not in verdict.text


def test_the_floor_holds_for_a_reversal_on_test():
    verdict = judge([sure("MF", 0.8601, valid=0.8), sure("NFM", 0.8591)], BIASES, RATING)
    assert verdict.standings[1].from_leader.high < 0
    assert verdict.text.startswith("MF leads") and verdict.tied_with == ["NFM-0"]


@pytest.mark.parametrize("value", [0.949, 0.951])
def test_the_floor_holds_on_both_sides_of_the_baseline(value):
    verdict = judge([sure("MF", value)], sure("Biases", 0.95), RATING)
    (mf,) = verdict.standings
    assert mf.from_baseline.sign and not mf.beats_baseline and not mf.trails_baseline
    assert verdict.text.endswith("MF, is too close to call.")


def test_the_floor_holds_for_every_simple_rule():
    popular, recent, mf, ease = (
        sure(label, test, valid=valid, protocol=RANKING)
        for label, test, valid in [
            ("Popularity", 0.2, 0.2),
            ("Recent", 0.29, 0.1),
            ("MF", 0.3, 0.5),
            ("EASE", 0.312, 0.4),
        ]
    )
    text = judge([mf], popular, RANKING, [recent]).text
    assert text.startswith("No model clearly beats each of the 2 simple rules.")
    assert text.endswith("MF, beats it on test, but not another rule. Use Popularity.")
    text = judge([mf, ease], popular, RANKING, [recent]).text
    assert text.endswith("only EASE clearly beats every simple rule.")


@pytest.mark.parametrize("value", np.linspace(0.2, 0.23, 16))
def test_the_verdict_and_the_knobs_agree_and_so_do_both_sides_of_a_gap(value):
    rule, mf = sure("Popularity", 0.2, protocol=RANKING), sure("MF", value, protocol=RANKING)
    leader, other = judge([mf, rule], rule, RANKING).standings
    pair = (Measurement(each.test["ndcg@10"], each.influence["ndcg@10"]) for each in (rule, mf))
    assert leader.beats_baseline == bool(effect(*pair, RANKING.task).gain) != other.tied_with_leader


@pytest.mark.parametrize(("seeds", "is_tied"), [(1, True), (4, False)])
def test_more_seeds_can_settle_a_small_lead(seeds, is_tied):
    runs = [
        sure(label, value + n * 1e-5, seed=n)
        for label, value in [("MF", 0.858), ("NFM", 0.86)]
        for n in range(seeds)
    ]
    assert bool(judge(runs, BIASES, RATING).tied_with) == is_tied


def doubted(label, test, **more):
    return replace(run(label, test, **more), doubt="it saw the answers")


@pytest.mark.parametrize(
    "honest", [[run("MF", 0.91)], [run("MF", 0.99)], [BIASES, run("MF", 0.91), run("FM", 0.911)]]
)
@pytest.mark.parametrize("valid", [0.1, 0.97])
def test_a_run_in_doubt_comes_last_and_changes_nothing_for_the_others(honest, valid):
    alone = judge(honest, BIASES, RATING)
    verdict = judge([doubted("Leak", 0.1, valid=valid), *honest], BIASES, RATING)
    *others, leak = verdict.standings
    assert (verdict.best, verdict.tied_with, others) == (
        alone.best,
        alone.tied_with,
        alone.standings,
    )
    assert not (leak.can_lead or leak.beats_baseline or leak.beats_leader)
    why = "Leak is too good to be true and cannot lead: it saw the answers."
    assert verdict.text == f"{alone.text} {why}"


def test_a_leader_is_not_said_to_be_ahead_of_a_run_in_doubt():
    text = judge([doubted("Leak", 0.1), run("MF", 0.9), run("FM", 0.93)], BIASES, RATING).text
    assert "clearly ahead of every other run that can be trusted." in text


def test_where_every_run_is_in_doubt_nothing_leads():
    verdict = judge([doubted("A", 0.1), doubted("B", 0.1)], BIASES, RATING)
    assert (verdict.best, verdict.tied_with) == (None, [])
    assert verdict.text.startswith("No run can be named the leader. A and B are too good to be")


def test_nothing_is_called_worse_than_a_baseline_in_doubt():
    verdict = judge([run("MF", 0.9), run("FM", 0.93)], doubted("Biases", 0.1), RATING)
    assert verdict.text.startswith("MF leads") and "worse" not in verdict.text
    assert verdict.text.endswith("from the baseline, Biases, as it saw the answers.")


@pytest.mark.parametrize("others", [[BIASES], [run("FM", 0.9)], [run("FM", 0.949)]])
def test_a_run_that_is_clearly_worse_than_the_baseline_is_called_so(others):
    verdict = judge([run("MF", 0.99), *others], BIASES, RATING)
    assert verdict.standings[-1].trails_baseline
    assert verdict.text.endswith("MF is clearly worse than the baseline.")


def test_simple_rules_alone_give_no_advice():
    popular, recent = (
        replace(lists(label, ndcg, 0.5), is_rule=True)
        for label, ndcg in [("Popularity", 0.3), ("Recent", 0.2)]
    )
    leak = doubted("Leak", 0.99, protocol=RANKING)
    for runs in [popular, recent], [recent], [popular, recent, leak]:
        text = judge(runs, popular, RANKING, [recent]).text
        assert "there is no advice. The baseline is Popularity" in text
        assert "Use " not in text and "beats" not in text
    text = judge([popular, recent, lists("MF", 0.1, 0.2)], popular, RANKING, [recent]).text
    assert text.endswith("Use Popularity. MF is clearly worse than the baseline.")
