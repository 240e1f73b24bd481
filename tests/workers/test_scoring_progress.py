from recsys_core.scoring import lists
from recsys_core.training import loop
from recsys_core.training.records import Pace
from recsys_core.workers.recording import record, train_here


def test_final_scoring_shows_its_time_left_and_obeys_stop(store, ask, monkeypatch):
    monkeypatch.setattr(lists, "SCORES_PER_BLOCK", 1000)
    monkeypatch.setattr(loop, "REPORT_SECONDS", 0)
    (plan,), states = store.enqueue(ask("popular", task="ranking").plans()), []

    def stopped_while_scoring(*order):
        for step in train_here(*order):
            if isinstance(step, Pace) and step.progress == 1:
                states.append(store.find(plan.id).state)
                if len(states) == 2:
                    store.stop([plan.id])
            yield step

    record(store, store.claim(plan.id), stopped_while_scoring)
    assert len(states) == 2 and states[1].startswith("scoring, about")
    assert store.find(plan.id).status == "stopped"
