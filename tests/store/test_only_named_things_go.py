"""Random sequences of what people do to a store. Only what they named may ever go."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from recsys_core.errors import InputError
from recsys_core.experiments.request import Request
from recsys_core.readers.builtin.shop import generate_shop
from recsys_core.search.study import Study
from recsys_core.search.trial import Outcome
from recsys_core.search.tuner import Tuner
from recsys_core.store.store import Store
from recsys_core.ui.runs.table import list_runs, overview
from recsys_core.workers.local import InlineWorker
from recsys_core.workers.pool import Pool

pytestmark = pytest.mark.slow
shop = cache(lambda number: generate_shop(200 + 50 * number))
SHOPS, PLACES = st.integers(0, 1), st.integers(0, 20)


class Housekeeping(RuleBasedStateMachine):
    """`expected` is every run that must be there, with its data set and its name.

    Rules have no preconditions: a search depends on the clock, and what is drawn must not.
    """

    def __init__(self):
        super().__init__()
        self.store = Store(Path(mkdtemp()))
        self.pool = Pool(self.store, [InlineWorker(self.store)])
        self.expected, self.datasets, self.deletions = {}, set(), []
        self.order, self.ticked, self.budget = ("Started", False), [], 0.0

    def teardown(self):
        self.pool.close()
        self.store.database.close()
        shutil.rmtree(self.store.home)

    def request(self, number, **options):
        data = self.store.datasets.add(shop(number))
        self.datasets.add(data.key)
        return Request.of(data, {"models": "mf", "epochs": 1} | options)

    def listed(self, ticked=()):
        return list_runs(overview(self.store.all_runs(), {}), self.order, ticked)

    @initialize()
    def start(self):
        self.train(0, 1)
        self.tick([0])

    @rule(number=SHOPS, factors=st.integers(1, 3))
    def train(self, number, factors):
        for run in self.pool.complete(self.request(number, factors=factors, seeds=2).plans()):
            self.expected.setdefault(run.id, (run.plan.dataset, None))

    @rule(number=SHOPS, names_trials=st.booleans())
    def tune(self, number, names_trials):
        self.budget += 0.15
        study = Study(self.store, self.request(number), "mf", self.budget)
        key, add = study.request.data.key, study.add

        def while_searching(trial):
            if names_trials and trial.outcome is Outcome.VALIDATED:
                self.store.annotate(trial.id, "Found")
                self.expected[trial.id] = key, "Found"
            add(trial)

        vars(study)["add"] = while_searching
        Tuner(self.pool, study).run()
        trials = study.trials()
        for run in self.store.runs([trials[0].id, study.best(trials).id]):
            self.expected.setdefault(run.id, (key, None))

    @rule(column=st.sampled_from(["Run", "Validation", "Started", "Id"]), ascending=st.booleans())
    def sort(self, column, ascending):
        self.order = column, ascending

    @rule(places=st.lists(PLACES, min_size=1, max_size=2))
    def tick(self, places):
        if self.expected:
            ids = self.listed()[0]["Id"].tolist()
            self.ticked = [ids[place % len(ids)] for place in places]

    @rule(name=st.sampled_from(["A", "Z"]))
    def rename(self, name):
        for run in self.ticked[:1]:
            assert self.store.annotate(run, name) == (run in self.expected)
            if run in self.expected:
                self.expected[run] = self.expected[run][0], name

    @rule(presses=st.integers(1, 2))
    def delete_ticked(self, presses):
        shown = self.listed(self.ticked)[1] if self.expected else []
        for _ in range(presses):
            self.note_deletion(self.store.bin.delete_runs(shown), set(self.ticked), None)

    @rule(number=SHOPS, presses=st.integers(1, 2))
    def delete_dataset(self, number, presses):
        key = shop(number).summary.key
        runs = {run for run, (dataset, _) in self.expected.items() if dataset == key}
        for _ in range(presses):
            self.note_deletion(self.store.bin.delete_dataset(key, runs), runs, key)
        self.datasets.discard(key)

    def note_deletion(self, entry, runs, dataset):
        gone = {run: self.expected.pop(run) for run in runs if run in self.expected}
        if entry:
            self.deletions.append((entry, gone, dataset))

    @rule(place=PLACES)
    def undo(self, place):
        if not self.deletions:
            return
        entry, gone, dataset = deletion = self.deletions[place % len(self.deletions)]
        try:
            assert self.store.bin.restore(entry)
        except InputError:
            assert {key for key, _ in gone.values()} - self.datasets
            return
        self.deletions.remove(deletion)
        self.datasets |= {dataset} - {None}
        for run, (key, name) in gone.items():
            self.expected[run] = key, self.expected.get(run, (key, None))[1] or name

    @invariant()
    def only_what_was_named_has_gone(self):
        runs = self.store.all_runs()
        assert {run.id: (run.plan.dataset, run.name) for run in runs} == self.expected
        assert {data.key for data in self.store.datasets.summaries()} == self.datasets
        assert {e.id for e in self.store.bin.entries()} == {e.id for e, *_ in self.deletions}
        for run in runs:
            assert self.store.weights_path(run.id).stat().st_size == run.result["bytes"]
            assert self.store.curve(run.id)


TestHousekeeping = Housekeeping.TestCase
TestHousekeeping.settings = settings(
    max_examples=12,
    stateful_step_count=25,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)
