import json
from dataclasses import replace

import numpy as np
import pytest

from recsys_core.data.dataset import Feature
from recsys_core.errors import InputError
from recsys_core.registry.defaults import check_available, resolve
from recsys_core.registry.models import MODELS
from recsys_core.settings import Settings
from recsys_core.splits.encoding import encode
from recsys_core.tasks import TASKS
from recsys_core.training.job import Job
from recsys_core.training.loop import train
from recsys_core.training.optimizers import l2_shares
from tests.training.builders import (
    every_score,
    protocol_and_split,
    restored,
    run,
    shop,
    shop_job,
    split_of,
)


def resolved(key, task="rating", data=None, **chosen):
    return resolve(MODELS[key], data or shop().summary, protocol_and_split(task)[0].task, chosen)


def test_only_the_settings_that_a_model_uses_are_kept():
    assert resolved("bias", factors=8, layers=(3,)) == resolved("bias")
    assert resolved("ease", "ranking", factors=8).keys() == {"ridge", "recency"}
    assert "negatives" in resolved("mf", "ranking") and "negatives" not in resolved("mf")


def test_a_job_survives_json():
    used, protocol = resolved("nfm", features=("all",)), protocol_and_split("rating")[0]
    again = json.loads(json.dumps(used))
    assert Job.of(MODELS["nfm"], again, protocol.task) == Job.of(MODELS["nfm"], used, protocol.task)


def test_the_batch_grows_with_the_data_unless_it_is_chosen():
    sized = [replace(shop().summary, rows=rows) for rows in (100, 100_000, 20_000_000)]
    assert [resolved("mf", data=data)["batch_size"] for data in sized] == [16, 1024, 8192]
    assert resolved("mf", data=sized[2], batch_size=256)["batch_size"] == 256


def test_another_optimiser_brings_its_own_rate_unless_one_is_chosen():
    assert resolved("mf", optimizer="sgd")["learning_rate"] > 10 * resolved("mf")["learning_rate"]
    assert resolved("mf", optimizer="sgd", learning_rate=0.01)["learning_rate"] == 0.01


def test_a_loss_must_suit_the_task_and_softmax_needs_a_vector_for_each_side():
    with pytest.raises(InputError, match="loss must be squared or cross-entropy"):
        resolved("mf", loss="bpr")
    assert resolved("two-tower", "ranking")["loss"] == "softmax"
    assert resolved("fm", "ranking", loss="softmax")["loss"] == "cross-entropy"


def test_mf_ranks_a_large_catalogue_with_softmax_unless_negatives_are_asked_for():
    small = shop().summary

    def used(data, task="ranking", **chosen):
        values = resolve(MODELS["mf"], data, TASKS[task](), chosen)
        return values["loss"], values["l2"], values.get("negatives")

    large = replace(small, items=2000)
    assert used(large) == used(small, loss="softmax") == ("softmax", 0.07, None)
    assert used(small) == used(large, loss="cross-entropy") == ("cross-entropy", 0.012, 4)
    assert used(large, negatives=2) == ("cross-entropy", 0.012, 2)
    assert used(large, "rating") == ("squared", 0.1, None)


def test_with_softmax_mf_beats_popularity_and_gives_it_to_a_user_that_it_does_not_know():
    size = (6000, 300, 100)
    job, split = shop_job("mf", "ranking", size, loss="softmax")
    *_, outcome = train(job, split)
    popular = run("popular", "ranking", size=size)[-1].result["valid"]["ndcg@10"]
    assert outcome.result["valid"]["ndcg@10"] > 1.1 * popular
    scores = every_score(restored(outcome, job, split), [[-1, 0]])[0]
    ranked = split.item_counts[np.argsort(-scores)]
    assert ranked.tolist() == sorted(split.item_counts, reverse=True)


def test_features_go_by_short_or_full_name():
    assert resolved("fm", features=("Price", "user.age"))["features"] == ("user.age", "item.price")
    with pytest.raises(InputError, match=r"no feature called 'genres'.*item\.category"):
        resolved("fm", features=("genres",))


def test_a_model_too_large_for_memory_is_refused_with_the_estimate():
    check_available(MODELS["nfm"], shop().summary, Settings())
    with pytest.raises(InputError, match=r"NFM would need about [\d.,]+ [GT]B.*fewer factors"):
        check_available(MODELS["nfm"], shop().summary, Settings(factors=4096, bucket_size=10**9))
    with pytest.raises(InputError, match=r"kNN would need about .* 1,000,000,000 items"):
        check_available(MODELS["item-knn"], replace(shop().summary, items=10**9), Settings())


def test_a_rows_whole_penalty_is_half_by_its_uses_and_half_fixed():
    rows = [(0, 0), (0, 1), (0, 2), (1, 0)]
    split = split_of(rows, rows, rows, [Feature("item", "kind", "categorical", ["a"] * 3)])
    uses = np.array([3, 1, 2, 1, 1, 4])
    shares = l2_shares(encode(split, None, ("item.kind",)), split, 0)
    np.testing.assert_allclose(shares[1:] * uses, (uses + 50) / 2, rtol=1e-6)
