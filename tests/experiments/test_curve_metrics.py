import pytest

from recsys_core.experiments.curve_metrics import offered_metrics, references, uses_a_sample
from recsys_core.experiments.leaderboard import Leaderboard
from recsys_core.experiments.trained_runs import recommender_of
from recsys_core.splits.parts import parts_of
from recsys_core.tasks import Rating
from recsys_core.tasks.rating import tolerance


@pytest.fixture
def board_of(store, pool):
    return lambda request: Leaderboard.of(store, pool.complete(request.with_baselines())[1:])


def parts(board):
    return parts_of(board.store.datasets.dataset(board.data.key), board.protocol)


@pytest.mark.parametrize(
    ("low", "high", "near"),
    [(1, 5, 0.5), (0.5, 5, 0.5), (1, 10, 1), (0, 100, 10), (-10, 10, 2), (0, 1, 0.1)],
)
def test_half_a_star_has_its_like_on_other_scales(low, high, near):
    assert tolerance(low, high) == pytest.approx(near)


def test_ratings_show_the_share_within_half_a_star_first(store, board_of, ask):
    board = board_of(ask())
    (run,), valid = board.runs, parts(board).valid
    scores = recommender_of(store, run).predict(valid["user"], valid["item"])["score"]
    best = next(p for p in store.curve(run.id) if p["epoch"] == run.result["best_epoch"])
    assert offered_metrics(board) == ["within@0.5", *Rating.metrics]
    assert best["within@0.5"] == pytest.approx(((scores - valid["rating"]).abs() <= 0.5).mean())


def test_a_metric_that_an_older_run_lacks_is_not_the_default(store, board_of, ask):
    runs = board_of(ask()).runs
    store.database.change("""UPDATE points SET point = json_remove(point, '$."within@0.5"')""")
    store.database.change("UPDATE runs SET worker_seconds = 1")
    board = Leaderboard.of(store, runs)
    assert offered_metrics(board) == [*Rating.metrics, "within@0.5"]
    assert references(board, "within@0.5") == {}


@pytest.mark.parametrize(("threshold", "guess"), [(2, 1), (5, 0)])
def test_likes_show_accuracy_first_beside_the_commoner_answer(board_of, ask, threshold, guess):
    board = board_of(ask(task="like", threshold=threshold, epochs=2))
    name = "Always guess a like" if guess else "Never guess a like"
    assert offered_metrics(board)[0] == "accuracy"
    assert references(board, "accuracy")[name] == (parts(board).valid["like"] == guess).mean()


def test_curves_on_a_sample_are_said_to_be(board_of, ask, monkeypatch):
    assert not uses_a_sample(board_of(ask(epochs=2)))
    monkeypatch.setattr("recsys_core.evaluation.evaluator.LIVE_ROWS", 100)
    assert uses_a_sample(board_of(ask(epochs=3)))
