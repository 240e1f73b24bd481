import itertools
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import recsys_core as rc
from recsys_core.charts.markup import render
from recsys_core.charts.report import render_report
from recsys_core.experiments import serving_cost
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.serving_cost import ServingCosts
from recsys_core.readers.loading import load
from recsys_core.registry import models as registry
from recsys_core.serving.recommender import Recommender
from recsys_core.store.store import Store
from tests.clicks.tables import clicks, criteo
from tests.conftest import small_shop

RELEASED_STORE = Path(__file__).parents[1] / "releases/v1_0_0/samples/store.zip"
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::UserWarning")]


@pytest.fixture
def lists_take(monkeypatch):
    """Each list moves a clock of the test's own by the next of these seconds. Gives the calls."""

    def install(seconds):
        clock, calls = [0.0], []

        def recommend(self, user, k, **options):
            clock[0] += next(seconds)
            calls.append((user, k))

        monkeypatch.setattr(Recommender, "recommend", recommend)
        stopped = SimpleNamespace(perf_counter=lambda: clock[0], monotonic=lambda: 0)
        monkeypatch.setattr(serving_cost, "time", stopped)
        return calls

    return install


def test_the_size_is_that_of_the_saved_file(tmp_path):
    result = rc.compare(small_shop(), ["bias", "mf"], epochs=2, seeds=2)
    costs = result.serving_cost()
    assert costs["model"].tolist() == result.table["model"].unique().tolist()
    assert costs["milliseconds"].notna().all() and not costs["note"].any()
    assert set(costs["threads"]) == {torch.get_num_threads()}
    for run, size in zip(costs["id"], costs["file_bytes"], strict=True):
        result[run].save(tmp_path / run)
        assert (tmp_path / run).stat().st_size == size


def test_the_time_is_a_warm_median_over_users_whom_the_model_knows(lists_take):
    result = rc.compare(small_shop(), ["mf"], epochs=1)
    calls = lists_take(itertools.chain([9, 9, 0.3], itertools.repeat(0.002)))
    assert result.serving_cost()["milliseconds"][0] == pytest.approx(2)
    users, lengths = map(set, zip(*calls, strict=True))
    assert (len(users), lengths) == (serving_cost.MOST_CALLS, {10})
    assert users <= set(rc.split(small_shop()).train["user"])


def test_a_slow_model_is_asked_only_a_few_times(lists_take):
    result = rc.compare(small_shop(), ["mf"], epochs=1)
    calls = lists_take(itertools.repeat(3))
    assert result.serving_cost()["milliseconds"][0] == pytest.approx(3000)
    assert len(calls) == serving_cost.WARM_UP_CALLS + serving_cost.FEWEST_CALLS


def test_lists_with_repeats_are_measured_without_a_warning():
    protocol = {"task": "ranking", "split": "time", "repeat_items": "include"}
    result = rc.compare(small_shop(), ["item-knn"], **protocol)
    assert result.serving_cost()["milliseconds"].notna().all()


@pytest.mark.parametrize("layout", ["frame", "criteo"])
def test_a_click_table_is_measured_by_the_row(tmp_path, layout):
    (tmp_path / "day.txt").write_text(criteo(300))
    frame = layout == "frame"
    data = load(clicks(600), label_column="label") if frame else load(tmp_path / "day.txt")
    costs = ServingCosts.measure(rc.compare(data, ["fm"], epochs=1)._board)
    (record,) = costs.records()
    assert record["note"] == "" and record["milliseconds"] is not None
    assert costs.method.startswith("One row: the median time to score one row")


def test_runs_with_no_model_have_a_dash_and_a_reason(store, monkeypatch):
    scores = rc.split(small_shop()).test.assign(score=lambda rows: rows.index % 5 + 1)
    with pytest.warns(UserWarning, match="no validation rows"):
        result = rc.compare(
            small_shop(), ["bias", "mf", "fm"], epochs=1, predictions={"old": scores}
        )
    monkeypatch.delitem(registry.MODELS, "fm")  # as a plug-in that is not loaded
    store.weights_path(result.table.set_index("model")["id"]["mf"]).write_bytes(b"cut")
    costs = result.serving_cost().set_index("model")
    assert costs["milliseconds"].dropna().index.tolist() == ["bias"]
    assert costs["file_bytes"].dropna().index.tolist() == ["bias"]
    assert "made elsewhere" in costs["note"]["predictions"]
    assert "fm" in costs["note"]["fm"] and "weights" in costs["note"]["mf"]
    board = result._board
    page = render("leaderboard.html", board=board, interactive=False, costs=ServingCosts(board, {}))
    assert page.count('<td title="Not measured.">–</td>') == 2 * len(costs)


def test_a_time_that_was_taken_beside_training_says_so(store, ask, monkeypatch):
    monkeypatch.setattr(serving_cost, "SECONDS_TO_WAIT", 0)
    result = rc.compare(small_shop(), ["mf"], epochs=1)
    (plan,) = store.enqueue_prefetch(ask("fm").plans())
    store.claim(plan.id)
    with pytest.warns(UserWarning, match="^Training was under way"):
        assert "too high" in result.serving_cost()["note"][0]
    page = render_report(result._board, costs=ServingCosts.measure(result._board))
    assert " ms*</td>" in page and "* Training was under way" in page
    store.stop([plan.id])
    assert result.serving_cost()["note"][0] == ""


def test_the_runs_of_the_first_release_are_measured(home):
    shutil.unpack_archive(RELEASED_STORE, home)
    store, by_protocol = Store(home), {}
    for run in store.all_runs():
        if run.finished and run.plan.protocol.split != "none":
            by_protocol.setdefault(run.plan.protocol_key, []).append(run)
    boards = [Leaderboard.of(store, runs) for runs in by_protocol.values()]
    records = [record for board in boards for record in ServingCosts.measure(board).records()]
    assert len(records) > 3
    assert [r for r in records if r["milliseconds"] is None or not r["file_bytes"]] == []
