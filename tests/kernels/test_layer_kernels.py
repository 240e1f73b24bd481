import numpy as np
import pytest
import torch

from recsys_core.contract.layers import bi_interaction
from recsys_core.kernels.loops import layers
from recsys_core.kernels.loops.jit import kernel


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.mark.parametrize("fields", [2, 5])
def test_pooling_and_its_gradient(fields):
    vectors, gradient = normal(6, fields, 9), normal(6, 9)
    pairs, d_vectors = np.empty_like(gradient), 0 * vectors
    layers.pool(vectors, pairs)
    layers.pool_backward(vectors, gradient, d_vectors)
    leaf = torch.tensor(vectors, requires_grad=True)
    expected = bi_interaction(leaf)
    expected.backward(torch.tensor(gradient))
    np.testing.assert_allclose(pairs, expected.detach(), atol=1e-5)
    np.testing.assert_allclose(d_vectors, leaf.grad, atol=1e-5)


def activated(values, name=None, rate=0.0, seed=0):
    ones, (outputs, slopes) = np.ones(values.shape[1], np.float32), np.stack([values, values])
    how = (layers.ACTIVATIONS.index(name), rate, np.array([seed], np.int64), 0)
    layers.activate(None, ones, 0 * ones, *how, outputs, slopes)
    return outputs


@pytest.mark.parametrize("name", ["relu", "sigmoid", "tanh", "gelu"])
def test_activations_hold_at_the_extremes_and_keep_the_nan_that_signals_divergence(name):
    inputs = np.array([[*np.linspace(-12, 12, 200), -1e30, 1e30, -200, 200, np.nan]], np.float32)
    expected = getattr(torch.nn.functional, name)(torch.from_numpy(inputs).double())
    np.testing.assert_allclose(activated(inputs, name), expected, rtol=1e-5, atol=1e-6)
    assert np.isnan(activated(np.nan * inputs, name, 0.5)).all()


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.95])
def test_dropout_is_unbiased_and_independent_across_units_rows_and_seeds(rate):
    ones = np.ones((4000, 64), np.float32)
    first, second = (activated(ones, None, rate, seed) for seed in (2**32 - 1000, 123_456_789))
    assert (first == 0).mean() == pytest.approx(rate, abs=0.005)
    assert first.max() == pytest.approx(1 / (1 - rate))
    assert np.abs(np.corrcoef(first.T) - np.eye(64)).max() < 0.08
    for one, other in (first[1:], first[:-1]), (first[16:], first[:-16]), (first, second):
        assert abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.01


def test_a_kernel_runs_where_its_cache_cannot_be_written(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("Read-only file system")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    assert kernel(lambda number: number + 1)(1) == 2
