"""Each model against its paper's equation, written out the slow way."""

from itertools import combinations

import numpy as np
import pytest
import torch

from recsys_core.contract.abilities import layer_name
from recsys_core.contract.layers import ACTIVATIONS, Tower, bi_interaction
from recsys_core.contract.training_data import TrainingContext
from recsys_core.model_parts.inverting import invert_in_place
from recsys_core.models.ease import EASE
from recsys_core.registry.models import MODELS
from recsys_core.scoring.scorers import score
from recsys_core.settings import Settings
from recsys_core.splits.encoding import encode
from recsys_core.tasks import Ranking, Rating
from recsys_core.tasks.task import Scale
from recsys_core.training.job import learner_for
from tests.training.builders import every_score, protocol_and_split, split_of, untrained

ALL = ("all",)
KEYS = protocol_and_split("rating")[1].test.keys[:40]


def fields_of(model):
    return model.gather(*model.slots(torch.from_numpy(KEYS)))


def assert_scores(model, expected):
    expected = expected.detach().numpy() if torch.is_tensor(expected) else expected
    np.testing.assert_allclose(score(model, KEYS), expected, 1e-4, 1e-4)


@pytest.mark.parametrize("fields", [2, 3, 7])
def test_pooling_is_the_sum_over_pairs_for_each_factor(fields):
    vectors = torch.randn(5, fields, 4, generator=torch.Generator().manual_seed(0))
    pairs = sum(vectors[:, i] * vectors[:, j] for i, j in combinations(range(fields), 2))
    torch.testing.assert_close(bi_interaction(vectors), pairs)


def test_fm_is_a_linear_term_and_a_dot_product_for_each_pair_of_slots_in_different_fields():
    model = untrained("fm", features=ALL)
    index, x = model.slots(torch.from_numpy(KEYS))
    expected = model.offset + (model.biases[index] * x).sum(1)
    for i, j in combinations(range(index.shape[1]), 2):
        if model.encoding.field_of_slot[i] != model.encoding.field_of_slot[j]:
            dot = (model.vectors[index[:, i]] * model.vectors[index[:, j]]).sum(1)
            expected = expected + dot * x[:, i] * x[:, j]
    assert_scores(model, expected)


def test_mf_is_biases_and_a_dot_product_and_bias_is_biases():
    for key in "mf", "bias":
        model = untrained(key)
        user, item = model.slots(torch.from_numpy(KEYS))[0].T
        dot = (model.vectors[user] * model.vectors[item]).sum(1)
        assert_scores(model, model.offset + model.biases[user] + model.biases[item] + dot)
    assert model.vectors.shape[1] == 0


def test_gmf_weighs_each_factor_of_the_product():
    model = untrained("gmf")
    p, q = (fields_of(model).vectors + model.product.typical).unbind(1)
    assert_scores(model, model.offset + (model.product.h * p * q).sum(1))


def test_nfm_with_no_layers_is_fm():
    fm, nfm = untrained("fm", features=ALL), untrained("nfm", features=ALL, layers=())
    nfm.load_state_dict(fm.state_dict())
    assert_scores(nfm, score(fm, KEYS))


def test_deepfm_is_fm_plus_layers_over_the_same_vectors():
    deep, fm = untrained("deepfm", features=ALL), untrained("fm", features=ALL, factors=32)
    fm.load_state_dict(deep.state_dict(), strict=False)
    fields = fields_of(fm)
    assert_scores(deep, fm(fields) + deep.tower(fields.vectors.flatten(1))[:, 0])


def test_wide_and_deep_crosses_features_but_not_the_two_ids():
    assert untrained("wide-deep").crosses is None
    model = untrained("wide-deep", features=("category",))
    assert model.crossed.T.tolist() == [[0, 2]]  # the user with the item's category


def test_each_tower_reads_its_own_side_alone():
    model = untrained("two-tower", features=ALL)
    users, items = model.softmax_vectors(model.gather(*model.slots(torch.tensor([[1, 2], [1, 3]]))))
    torch.testing.assert_close(users[0], users[1])
    assert not torch.allclose(items[0], items[1])


@pytest.mark.parametrize(
    "key",
    [key for key, model in MODELS.items() if "layers" in model.uses and not layer_name(model)],
)
def test_every_layer_and_every_other_weight_affects_the_output(key):
    model = untrained(key, layers=(12, 10, 8), features=ALL)
    assert any(isinstance(layer, torch.nn.Linear) for layer in model.modules())
    tables = {"vectors": model.vectors} | ({"biases": model.biases} if model.has_biases else {})
    for name, weights in (dict(model.named_parameters()) | tables).items():
        before = score(model, KEYS)
        weights.data += 0.2
        assert np.abs(score(model, KEYS) - before).max() > 1e-3, name
        weights.data -= 0.2


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("layers", [(64,), (128, 64, 32), (7, 5)])
def test_a_pretrained_nfm_starts_close_to_its_fm(activation, layers):
    fm, nfm = untrained("fm"), untrained("nfm", layers=layers, activation=activation)
    nfm.tower = Tower(64, nfm.settings)
    nfm.start_from([fm])
    pairs = bi_interaction(fields_of(fm).vectors).sum(1)
    error = score(nfm, KEYS) - score(fm, KEYS)
    assert np.sqrt(np.mean(error**2)) < 0.35 * pairs.std()


def test_a_pretrained_neumf_starts_as_the_average_of_its_halves():
    gmf, mlp, neumf = (
        untrained("gmf"),
        untrained("mlp", layers=(8,)),
        untrained("neumf", layers=(8,)),
    )
    neumf.start_from([gmf, mlp])
    assert_scores(neumf, (score(gmf, KEYS) + score(mlp, KEYS)) / 2)


def test_hashed_ids_use_the_rows_of_tensorflows_buckets():
    split = split_of([(0, 0), (1, 196), (2, 943)], [(0, 1)], [(0, 2)])
    model = MODELS["mf"](encode(split, 1000, ()), Settings(), Rating(), split.history)
    users, items = model.slots(torch.from_numpy(split.train.keys))[0].T
    assert (users - 1).tolist() == [735, 849, 759]
    assert (items - 1001).tolist() == [735, 209, 283]


@pytest.mark.parametrize(("users", "items"), [(400, 300), (140, 300)])
def test_ease_is_the_closed_form_with_many_users_or_few(users, items):
    x = np.random.default_rng(0).random((users, items)) < 0.1
    split = split_of(np.argwhere(x), [(0, 0)], [(0, 0)])
    model = EASE(encode(split, None, ()), Settings.of({"ridge": 5.0}), Ranking(), split.history)
    shares = list(
        learner_for(model, TrainingContext(split, Scale(model.task, False), "cpu", True)).epoch(1)
    )
    assert len(shares) > 5 and shares == sorted(shares) and shares[-1] <= 1
    p = np.linalg.inv(x.T.astype(float) @ x + 5 * np.eye(items))
    b = np.eye(items) - p / p.diagonal()
    np.testing.assert_allclose(model.scorer().weights(*[np.arange(items)] * 2), b, atol=1e-5)
    np.testing.assert_allclose(every_score(model, np.int32([[2, 0]]))[0], x[2] @ b, atol=1e-4)


@pytest.mark.parametrize("size", [1, 256, 600])
def test_the_inverse_in_blocks_is_the_inverse(size):
    root = torch.randn(size, size, generator=torch.Generator().manual_seed(0))
    matrix = root @ root.T / size + torch.eye(size)
    expected = torch.linalg.inv(matrix)
    list(invert_in_place(matrix))
    torch.testing.assert_close(matrix, expected)


def test_popularity_counts_users():
    model = untrained("popular", "ranking")
    assert model.arrays["counts"].tolist() == protocol_and_split("ranking")[1].item_counts.tolist()


def test_the_bayesian_mean_is_the_mean_of_its_samples_scores():
    model, samples = untrained("bayes-fm", factors=4), [untrained("fm", factors=4) for _ in "ab"]
    samples[1].vectors.copy_(samples[1].vectors.flip(0) * (samples[1].vectors != 0))
    for count, sample in enumerate(samples, 1):
        uses = torch.arange(len(sample.biases)).float()
        model.blend_in(sample.offset.item(), sample.biases, sample.vectors, 1 / count, uses)
    assert_scores(model, np.mean([score(sample, KEYS) for sample in samples], 0))
