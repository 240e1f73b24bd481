"""With a stand-in for the cluster. tests/faults/test_ray.py starts a real one."""

from unittest.mock import Mock

import pytest

from recsys_core import InputError
from recsys_core.workers import gpu
from recsys_core.workers.pool import Pool

ray = pytest.importorskip("ray")


@pytest.fixture
def cluster(monkeypatch):
    import recsys_core.workers.ray_cluster  # noqa: F401 (it uses the real `ray.remote` as it loads)

    stand_in = Mock()
    stand_in.cluster_resources.return_value = {"CPU": 1, "GPU": 2}
    for name in "init", "cluster_resources", "remote", "get", "cancel":
        monkeypatch.setattr(ray, name, getattr(stand_in, name))
    monkeypatch.setattr("socket.create_connection", stand_in.create_connection)
    monkeypatch.setattr(gpu, "own_gpu", lambda: None)
    monkeypatch.setattr(gpu, "for_training", gpu.own_gpu)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    return stand_in


@pytest.mark.parametrize(
    ("answer", "devices"),
    [
        (gpu.Gpu(2e7), ["cuda", "cpu"]),
        (gpu.Gpu(0, "No kernel"), ["cpu", "cpu"]),
        (ray.exceptions.GetTimeoutError(), ["cuda", "cuda"]),
        (ray.exceptions.WorkerCrashedError(), ["cpu", "cpu"]),
    ],
)
def test_a_head_with_no_gpu_goes_by_the_clusters(cluster, store, ask, answer, devices):
    cluster.get.side_effect = [answer]
    models = {"mf": {"factors": 2}, "fm": {"factors": 4096}}
    with Pool.start(store, ray="auto"):
        assert [plan.device for plan in ask(models).plans()] == devices
        assert bool(ask(models).warnings()) == ("cpu" in devices)
        assert ask(device="cuda").device == "cuda"
    assert ask().device == "cpu"


def test_a_cluster_with_no_gpu_refuses_cuda(cluster, store, ask):
    cluster.cluster_resources.return_value = {"CPU": 1}
    with Pool.start(store, ray="auto"), pytest.raises(InputError, match="no CUDA device"):
        ask(device="cuda")


@pytest.mark.parametrize("given", ["ray://127.0.0.1:10001", "auto"])
def test_a_ray_client_address_is_refused_before_any_host_is_asked(
    cluster, store, monkeypatch, given
):
    monkeypatch.setenv("RAY_ADDRESS", "ray://127.0.0.1:10001")
    with pytest.raises(InputError, match=r"Ray Client .* give the head as HOST:PORT"):
        Pool.start(store, ray=given)
    assert cluster.mock_calls == []
