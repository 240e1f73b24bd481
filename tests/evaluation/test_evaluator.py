import numpy as np
import pandas as pd
import pytest
import torch

import recsys_core as rc
from recsys_core.contract.model import Model
from recsys_core.evaluation import evaluator, ranking_evaluator
from recsys_core.evaluation.evaluator import evaluator_for
from recsys_core.models.bias import Biases
from recsys_core.scoring import lists
from recsys_core.settings import Settings
from recsys_core.splits.encoding import encode
from recsys_core.splits.protocol import Protocol
from recsys_core.tasks import TASKS, Ranking
from tests.findings import said
from tests.training.builders import protocol_and_split, run, split_of

SPLIT = protocol_and_split("ranking")[1]
SCORES = np.random.default_rng(0).random((120, 80), np.float32)


class Lookup(Model):
    def __init__(self, split, scores):
        super().__init__(encode(split, None, ()), Settings(), Ranking(), split.history)
        self.register_buffer("scores", torch.tensor(scores, dtype=torch.float32))
        self.asked = []

    def score(self, keys):
        self.asked.append(keys)
        return self.scores[keys[:, 0], keys[:, 1]]


def evaluate(split, model, part="test", live=False, task="ranking", **protocol):
    protocol = Protocol(TASKS[task](**protocol))
    scale = protocol.task.scale("squared", split.train.ratings)
    return evaluator_for(split, part, scale, live)(model)


@pytest.mark.parametrize("part", ["valid", "test"])
@pytest.mark.parametrize("scores_per_block", [500, 10**6])
def test_ranking_metrics_agree_with_a_loop_over_users(part, scores_per_block, monkeypatch):
    monkeypatch.setattr(lists, "SCORES_PER_BLOCK", scores_per_block)
    held, catalogue = getattr(SPLIT, part).keys, set(SPLIT.train.keys[:, 1])
    past = np.r_[SPLIT.train.keys, SPLIT.valid.keys] if part == "test" else SPLIT.train.keys
    figures, shown, bits = [], set(), []
    for user in set(held[:, 0]):
        wanted = set(held[held[:, 0] == user, 1])
        candidates = catalogue - set(past[past[:, 0] == user, 1])
        top = sorted(candidates, key=lambda item: -SCORES[user, item])[:5]
        gain = sum(1 / np.log2(place + 2) for place, item in enumerate(top) if item in wanted)
        ideal = sum(1 / np.log2(place + 2) for place in range(min(5, len(wanted))))
        figures.append((gain / ideal, len(wanted & set(top)) / len(wanted), gain > 0))
        shown |= set(top)
        bits.append(-np.log2(SPLIT.item_counts[top] / len(set(SPLIT.train.keys[:, 0]))).mean())
    found = evaluate(SPLIT, Lookup(SPLIT, SCORES), part, k=5).values
    assert found["novelty@5"] == pytest.approx(np.mean(bits))
    assert [found[f"{name}@5"] for name in ("ndcg", "recall", "hit", "coverage")] == pytest.approx(
        [*np.mean(figures, 0), len(shown) / len(catalogue)]
    )


def test_an_item_unseen_in_training_is_a_miss_not_a_dropped_row():
    split = split_of([(0, 0), (1, 1)], [(1, 0)], [(0, 1), (0, 2)])
    result = evaluate(split, Lookup(split, [[0, 1, 9], [0, 0, 0]]))
    assert result.values["recall@10"] == 0.5 and result.outcomes.tolist() == [1, 0]


def test_rmse_is_pooled_over_rows_not_averaged_over_users():
    split = split_of(
        [(0, 0, 1), (1, 1, 5)], [(0, 1, 3)], [(0, 1, 3), (0, 2, 3), (0, 3, 3), (1, 0, 5)]
    )
    assert evaluate(split, Lookup(split, np.zeros((2, 4))), task="rating").values["rmse"] == 1.0


def test_a_dead_model_scores_chance_when_sampled():
    split = split_of(
        [(0, item) for item in range(300)] + [(1, 9), (2, 9)], [(1, 0)], [(1, 1), (2, 5)]
    )
    result = evaluate(split, Lookup(split, np.zeros((3, 300))), sampled=True)
    assert result.flat and result.values["hit@10"] == pytest.approx(0.1)


@pytest.mark.parametrize("task", ["rating", "like", "ranking"])
def test_a_dead_model_is_called_out(task):
    class Dead(Biases):
        def forward(self, fields):
            return self.offset + 0 * fields.linear

    result = run(Dead, task, epochs=1)[-1].result
    assert any("constant" in warning for warning in said(result["warnings"]))
    assert result["test"].get("auc", 0.5) == 0.5


@pytest.mark.parametrize("k", [1, 10])
def test_flatness_ignores_items_that_cannot_be_listed_and_looks_beyond_the_list(k):
    split = split_of([(0, 0), (1, 1), (1, 2), (1, 3)], [(1, 0)], [(0, 1), (0, 4)])
    assert evaluate(split, Lookup(split, [[1, 1, 1, 1, 9]] * 2), k=k).flat
    assert not evaluate(split, Lookup(split, [[1, 2, 2, 1, 1]] * 2), k=k).flat


def test_sampled_negatives_are_distinct_unseen_and_the_same_for_every_model():
    split = split_of([(0, item) for item in range(300)] + [(1, 7)], [(1, 8)], [(1, 9), (1, 10)])
    models = [Lookup(split, np.full((2, 300), value)) for value in (0, 1)]
    for model in models:
        evaluate(split, model, sampled=True)
    assert torch.equal(models[0].asked[0], models[1].asked[0])
    for target, *drawn in models[0].asked[0][:, 1].view(2, 100).tolist():
        assert target in (9, 10) and len(set(drawn) - {7, 8, 9, 10}) == 99


def test_sampling_from_a_small_catalogue_is_ranking_all_of_it():
    rows = [(0, item) for item in range(20)] + [(user, 20) for user in range(1, 30)]
    split = split_of(
        rows, [(user, 0) for user in range(1, 30)], [(u, u % 19 + 1) for u in range(1, 30)]
    )
    model = Lookup(split, SCORES[:30, :21])
    sampled, whole = evaluate(split, model, sampled=True).values, evaluate(split, model).values
    assert sampled == pytest.approx({name: whole[name] for name in Ranking().metrics})


def test_the_whole_catalogue_is_the_default_and_sampling_is_labelled():
    assert "whole catalogue" in Protocol(Ranking()).description
    assert "sampled" in Protocol(Ranking(sampled=True)).description


@pytest.mark.parametrize(("task", "metric"), [("rating", "rmse"), ("ranking", "ndcg@10")])
def test_curves_may_use_a_sample_but_final_figures_use_everyone(task, metric, monkeypatch):
    everyone = run("mf", task, epochs=1)[-1].result["valid"]
    monkeypatch.setattr(evaluator, "LIVE_ROWS", 30)
    monkeypatch.setattr(ranking_evaluator, "FEWEST_LIVE_USERS", 30)
    monkeypatch.setattr("recsys_core.training.loop.LIVE_PAIRS", 30)
    *_, point, outcome = run("mf", task, epochs=1)
    assert point.values[metric] != everyone[metric] and outcome.result["valid"] == everyone


@pytest.mark.parametrize(
    ("users", "live"), [(900, 900), (5000, 1000), (30_000, 3000), (50_000, 4000)]
)
def test_a_ranking_curve_rests_on_a_tenth_of_the_users_within_bounds(users, live):
    train, valid = ([(user, (user + n) % 9) for user in range(users)] for n in (0, 1))
    sample = evaluator.RankingEvaluator(
        split_of(train, valid, valid), "valid", TASKS["ranking"](), 1
    )
    assert len(sample.queries) == live


def test_a_users_items_are_masked_in_every_context_and_users_count_alike():
    split = split_of(
        [(0, 0, 0), (1, 1, 0), (1, 2, 0), (1, 3, 0)],
        [(1, 0, 0)],
        [(0, 1, 1), (0, 2, 0)],
        context_columns=1,
    )
    model = Lookup(split, [[9, 3, 2, 1], [0, 0, 0, 0]])
    found = evaluate(split, model, repeat_items="exclude", k=2)
    assert found.values["ndcg@2"] == pytest.approx(1) and len(found.influence["ndcg@2"]) == 1
    assert {tuple(keys) for keys in model.asked[0][:, [0, 2]].tolist()} == {(0, 0), (0, 1)}
    assert evaluate(split, model, repeat_items="include", k=2).values["recall@2"] == 0.5


def test_sampling_from_too_few_items_gives_the_real_count():
    rows = [(user, (user + n) % 12) for user in range(40) for n in range(5)]
    table = rc.compare(pd.DataFrame(rows, columns=["user", "item"]), "popular", sampled=True).table
    assert "against at most 11" in table["protocol"][0]
    assert "it is one against 7" in table["flags"][0]
