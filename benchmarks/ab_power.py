"""Whether A/B tests of the advised size have the stated power, on users drawn from a real log.

python -m benchmarks.ab_power LOG
"""

import sys

import numpy as np
from scipy import stats

import recsys_core as rc
from recsys_core.evaluation.ab_size import Traffic

TRIALS = 6000  # so that a simulated power is good to a point


def simulated_power(users: np.ndarray, unseen: float, per_arm: int, lift: float) -> float:
    """Welch's test, on arms that are drawn from these users' totals.

    Each arm also gets its share of the `unseen`, who are in no log as they bought nothing.
    """
    values, counts = np.unique(users, return_counts=True)
    values, counts = np.append(values, 0), np.append(counts, min(unseen, 100 * len(users)))
    per_arm = round(per_arm * counts.sum() / len(users))
    random, arms = np.random.default_rng(0), []
    for scale in 1 + lift, 1:
        drawn = random.multinomial(per_arm, counts / counts.sum(), TRIALS)
        mean, square = (drawn @ (scale * values) ** power / per_arm for power in (1, 2))
        arms += [mean, np.sqrt((square - mean**2) * per_arm / (per_arm - 1)), per_arm]
    return float((stats.ttest_ind_from_stats(*arms, equal_var=False).pvalue < 0.05).mean())


def main(path: str) -> None:
    data = rc.load(path)
    print("| Measure | Cap | Lift | Users in each arm | Power | With no lift |")
    print("|---|---|---|---|---|---|")
    for measure in ("orders", "value")[: 1 + data.summary.has_prices]:
        size = rc.ab_test_size(data, measure=measure)
        traffic = Traffic.of(data, measure)
        users = traffic.totals(size.days).clip(max=size.cap or np.inf)
        for lift, per_arm in (size.lift, size.users_per_arm), (size.smallest_lift, size.users // 2):
            if lift:
                found = (simulated_power(users, traffic.unseen, per_arm, n) for n in (lift, 0))
                shares = (f"{share:.1%}" for share in found)
                cap = f"{size.cap:,.0f}" if size.cap else "none"
                print("", measure, cap, f"{lift:.0%}", f"{per_arm:,}", *shares, "", sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])
