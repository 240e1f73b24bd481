"""One trial of implicit's ALS. `options` are its own settings."""

from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from benchmarks.peers.matrix import training_matrix
from benchmarks.peers.trial import Fit, Trial, Watch, serve


def prepare(trial: Trial) -> Fit:
    threadpool_limits(1, "blas")  # as it asks, since its solver brings threads of its own
    train = training_matrix(trial.parts)
    options = trial.options | {"iterations": trial.most_epochs, "num_threads": trial.threads}

    def fit(seed: int, watch: Watch) -> None:
        model = AlternatingLeastSquares(random_state=seed, **options)

        def after_epoch(*_: object) -> None:
            users, items = model.user_factors, model.item_factors
            watch.after_epoch(users.size + items.size, catalogue=lambda n: users[n] @ items.T)

        model.fit(train, show_progress=False, callback=after_epoch)

    return fit


if __name__ == "__main__":
    serve(prepare)
