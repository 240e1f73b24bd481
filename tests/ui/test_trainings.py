"""Which runs are now, before and pinned, with no page in the way."""

import pytest

from recsys_core.store.selections import Selection
from recsys_core.ui.setup import Setup
from recsys_core.ui.trainings import Trainings, controls_for
from tests.driving import wait_for

ENDLESS = {"epochs": "10000", "patience": "0"}


@pytest.fixture
def tab(store, pool, ask):
    def opened(browser="ann", **link):
        setup = Setup({"models": "mf", "epochs": "2"} | link)
        return Trainings(pool, Selection(store, browser), setup, setup.request(ask().data))

    return opened


def move(tab, train=True, wait=True, **settings):
    for name, value in settings.items():
        tab.setup.choose(name, value)
    tab.follow(tab.setup.request(tab.request.data))
    if train:
        tab.train()
    if train and wait:
        wait_for(lambda: not tab.board().active)


def shown(tab):
    return [(entry.role, entry.runs[0].plan.settings["factors"]) for entry in tab.board().entries]


def test_only_now_before_and_the_pinned_are_shown_and_the_rest_is_history(tab):
    mine = tab()
    for factors in 1, 2, 4, 8, 16:
        move(mine, factors=factors)
    history = mine.selection.history(mine.arena)
    assert [training.setup["factors"] for training in history] == ["16", "8", "4", "2", "1"]
    mine.pin(history[-1].runs)
    assert shown(mine) == [("now", 16), ("before", 8), ("pinned", 1)]

    theirs = tab("ben", **mine.setup.link())
    assert shown(theirs) == shown(mine)
    assert theirs.board().sentence == mine.board().sentence
    assert theirs.change().headline == mine.change().headline
    assert theirs.change().clauses == mine.change().clauses

    mine.clear()
    assert (shown(mine), len(mine.selection.history(mine.arena))) == ([("now", 16)], 1)
    assert len(mine.store.all_runs()) == 6


def test_a_position_that_was_only_passed_through_is_no_before(tab):
    mine = tab(live="off")
    move(mine, factors=2)
    move(mine, train=False, factors=4)
    assert shown(mine) == [("before", 2)]
    move(mine, factors=8)
    assert mine.change().headline == "Factors 2 → 8"


def test_a_move_that_changes_no_run_keeps_the_comparison(tab):
    mine = tab()
    for settings in {"factors": 2}, {"factors": 4}, {"layers": "16"}, {"models": "mf,gmf"}:
        move(mine, **settings)
    assert shown(mine) == [("now", 4), ("now", 4), ("before", 2), ("before", 2)]


def test_each_task_has_its_own_pins_and_no_before_from_another(tab):
    mine = tab()
    move(mine, factors=2)
    mine.pin([mine.now[0].id])
    move(mine, factors=4)
    move(mine, task="like")
    assert shown(mine) == [("now", 4)]
    move(mine, task="rating")
    assert shown(mine) == [("now", 4), ("pinned", 2)]


@pytest.mark.parametrize(("live", "status"), [("on", "stopped"), ("off", "running")])
def test_as_i_move_cancels_the_run_that_it_replaces_even_after_a_reload(store, tab, live, status):
    first = tab(live=live, **ENDLESS)
    first.train()
    wait_for(lambda: store.curve(first.now[0].id))
    move(tab(**first.setup.link()), wait=False, factors=2)
    assert store.find(first.now[0].id).status == status


def test_a_run_that_another_browser_is_watching_is_not_cancelled(store, tab):
    mine, theirs = tab(**ENDLESS), tab("ben", **ENDLESS)
    for each in mine, theirs:
        each.train()
    move(mine, wait=False, factors=2)
    assert store.find(theirs.now[0].id).active


def test_neighbours_are_trained_ahead_only_while_that_is_wanted_and_cheap(store, tab):
    mine = tab(factors="4")
    assert not mine.will_prefetch()
    move(mine)
    assert mine.will_prefetch()
    assert not tab(factors="4", live="off").will_prefetch()
    mine.prefetch()
    wait_for(lambda: not mine.pool.prefetching("ann"))
    assert len(store.all_runs()) == 2
    move(mine, train=False, factors=8)
    assert [entry.status for entry in mine.board().entries] == ["finished"] * 2
    assert len(store.all_runs()) == 3
    store.database.change("UPDATE runs SET worker_seconds = 100")
    assert not mine.will_prefetch()


@pytest.mark.parametrize("before", ["factors=-1", "colour=red", "nonsense", "features=none+such"])
def test_a_bad_before_in_a_link_is_dropped_with_a_word(tab, before):
    mine = tab(models="fm", before=before)
    assert (mine.before, len(mine.setup.notices)) == ([], 1)


def test_a_run_that_is_prefetched_while_it_is_on_the_charts_is_kept(store, tab):
    mine = tab(factors="4", before="epochs=2&factors=8")
    mine.pool.prefetch(mine.before, "ben")
    assert shown(mine) == [("before", 8)]
    assert store.find(mine.before[0].id).prefetched == 0


def test_settings_that_were_refused_are_no_before(tab):
    mine = tab()
    move(mine, factors=2)
    move(mine, train=False, factors=4096, bucket_size=10**9)
    assert "would need about" in mine.refusal
    move(mine, factors=4, bucket_size="auto")
    assert (mine.change().headline, mine.setup.notices) == ("Factors 2 → 4", [])


def test_the_verdict_says_when_its_leader_is_not_what_the_knobs_show(tab):
    mine = tab(epochs="20")
    move(mine)
    move(mine, optimizer="sgd", learning_rate=1000)
    assert "MF, 20 epochs (before)" in mine.board().sentence


def test_coming_back_from_an_untrained_position_keeps_the_comparison(tab):
    mine = tab(live="off")
    for factors in 2, 32:
        move(mine, factors=factors)
    for factors in 128, 32:
        move(mine, train=False, factors=factors)
    assert mine.change().headline == "Factors 2 → 32"


def test_a_model_that_cannot_do_the_task_is_not_swapped_for_others(tab):
    assert tab(models="ease", task="rating").request.models == ()


@pytest.mark.parametrize(
    ("models", "options"),
    [
        ("mf,gmf", {"factors": 3, "learning_rate": 0.00123}),
        ("nfm", {"layers": "none", "seeds": 3, "seed": 4}),
        ("bias", {}),
    ],
)
def test_the_controls_for_some_runs_name_exactly_those(ask, models, options):
    plans, request = ask(models, **options).plans(), ask("mlp", factors=7, seeds=2)
    named = Setup(controls_for(request, plans)).request(request.data).plans()
    assert {plan.id for plan in named} == {plan.id for plan in plans}


@pytest.mark.parametrize(("models", "headline"), [("mf", "Factors 2 → 8"), ("gmf", "")])
def test_a_run_that_is_put_on_the_knobs_has_no_before_that_nobody_trained(tab, models, headline):
    mine = tab()
    move(mine, factors=2)
    mine.setup.values |= {"models": (models,), "factors": 8}
    mine.adopt(mine.setup.request(mine.request.data))
    assert mine.change().headline == headline
