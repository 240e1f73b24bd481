import numpy as np
import pytest
import torch

from recsys_core.models.layers import bi_interaction
from recsys_core.training.kernels import layers


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.mark.parametrize("fields", [2, 5])
def test_pooling_and_its_gradient(fields):
    vectors, gradient = normal(6, fields, 9), normal(6, 9)
    total, pairs, d_vectors = np.empty_like(gradient), np.empty_like(gradient), 0 * vectors
    layers.pool(vectors, total, pairs)
    layers.pool_backward(vectors, total, gradient, d_vectors)
    leaf = torch.tensor(vectors, requires_grad=True)
    expected = bi_interaction(leaf)
    expected.backward(torch.tensor(gradient))
    np.testing.assert_allclose(pairs, expected.detach(), atol=1e-5)
    np.testing.assert_allclose(d_vectors, leaf.grad, atol=1e-5)


@pytest.mark.parametrize("rate", [0.0, 0.3])
def test_activation_and_its_gradient(rate):
    values, bias, gradient, mask = (
        normal(20, 37),
        normal(37),
        normal(37, 20).T.copy(),
        normal(20, 37),
    )
    mask.fill(1)
    layers.drop(mask, rate, 5)
    leaves = [torch.tensor(array, requires_grad=True) for array in (values, bias)]
    expected = sum(leaves).relu() * torch.tensor(mask)
    expected.backward(torch.tensor(gradient))
    d_bias = np.zeros_like(bias)
    layers.activate(values, bias, rate, 5)
    layers.activate_backward(gradient, values, rate, d_bias)
    for ours, theirs in (values, expected), (gradient, leaves[0].grad), (d_bias, leaves[1].grad):
        np.testing.assert_allclose(ours, theirs.detach(), atol=1e-5)


def test_activation_keeps_the_nan_that_signals_divergence():
    values = np.full((1, 40), np.nan, np.float32)
    layers.activate(values, np.zeros(40, np.float32), 0.5, 0)
    assert np.isnan(values).all()


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.95])
def test_dropout_is_unbiased_and_independent_across_units_rows_and_seeds(rate):
    first, second = np.ones((2, 4000, 64), np.float32)
    layers.drop(first, rate, 2**32 - 1000)
    layers.drop(second, rate, 123_456_789)
    assert (first == 0).mean() == pytest.approx(rate, abs=0.005)
    assert first.max() == pytest.approx(1 / (1 - rate))
    assert np.abs(np.corrcoef(first.T) - np.eye(64)).max() < 0.08
    for one, other in (first[1:], first[:-1]), (first, second):
        assert abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.01
