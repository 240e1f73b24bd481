"""One trial of irspack's iALS. `options` are its own settings."""

from irspack import IALSRecommender
from threadpoolctl import threadpool_limits

from benchmarks.peers.matrix import training_matrix
from benchmarks.peers.trial import Fit, Trial, Watch, serve


def prepare(trial: Trial) -> Fit:
    threadpool_limits(1, "blas")  # its solver brings threads of its own
    train = training_matrix(trial.parts)

    def fit(seed: int, watch: Watch) -> None:
        model = IALSRecommender(train, n_threads=trial.threads, random_seed=seed, **trial.options)
        model.start_learning()
        count = model.get_user_embedding().size + model.get_item_embedding().size
        while True:
            model.run_epoch()
            watch.after_epoch(count, catalogue=model.get_score)

    return fit


if __name__ == "__main__":
    serve(prepare)
