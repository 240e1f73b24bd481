"""Top lists from our MF, through the public `Recommender.recommend`."""

from dataclasses import replace
from functools import partial

from benchmarks.peers.list_trial import Lister, ListTrial, serve
from benchmarks.peers.torch_sides import use_threads
from benchmarks.quality import job_and_split, load_split
from recsys_core.serving.recommender import Recommender
from recsys_core.serving.trained_model import TrainedModel
from recsys_core.serving.weights import Fitted
from recsys_core.training.loop import train


def prepare(trial: ListTrial) -> Lister:
    use_threads(trial.threads)
    job, split = job_and_split(load_split(trial.split_dir), "ranking", "mf", factors=trial.factors)
    # One epoch and no scoring, which would take far longer than the lists do.
    *_, outcome = train(replace(job, refit_epochs=(1,)), split)
    fitted = Fitted(outcome.weights, outcome.encoding, outcome.scale)
    model = Recommender(TrainedModel.of("mf", job.settings.to_dict(), fitted, split))
    return Lister(
        partial(model.recommend, k=trial.k, exclude="training"),
        users=lambda ids: ids.astype(str),
        items=lambda lists: lists["item"].to_numpy(int).reshape(lists["user"].nunique(), -1),
    )


if __name__ == "__main__":
    serve(prepare)
