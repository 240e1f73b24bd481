"""The size of an A/B test: against a calculation from the log, and against tests that are run."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import recsys_core as rc
from benchmarks.ab_power import simulated_power
from recsys_core.text.worth import AbTest
from tests.clicks.tables import clicks
from tests.evaluation.orders import shop_log

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")

LOG = shop_log(users=4000, days=200, orders=24_000)


def with_whale(log):
    return log.assign(quantity=log.quantity.mask(log.time == log.time.max(), 100_000))


SHOPS = {
    "usual": {"users": 4000, "days": 200, "orders": 24_000},
    "skewed": {"users": 4000, "days": 200, "orders": 24_000, "skew": 1.5},
    "one huge order": {"users": 4000, "days": 200, "orders": 24_000},
    "rare buyers": {"users": 60_000, "days": 300, "orders": 20_000},
    "small": {"users": 500, "days": 100, "orders": 6000},
    "two weeks": {"users": 20_000, "days": 14, "orders": 16_000},
}


def totals(log, measure, days=30):
    """Of every user of the log, in its last days."""
    own = log[log.time > log.time.max() - pd.Timedelta(days=days)]
    value = (own.price * own.quantity).groupby(own.user).sum()
    found = value if measure == "value" else own.groupby("user").invoice.nunique()
    return found.reindex(log.user.unique(), fill_value=0).to_numpy(float)


def unseen_in(log):
    """Chao and Bunge (2002), on users by their number of active days, up to ten."""
    f = log.groupby("user").time.agg(lambda own: own.dt.date.nunique()).value_counts()
    f = f[f.index <= 10]
    theta = 1 - f[1] * sum(j * j * n for j, n in f.items()) / sum(j * n for j, n in f.items()) ** 2
    return (f.sum() - f[1]) / theta - f.sum()


UNSEEN = cache(lambda: unseen_in(LOG))


def power_by_formula(users, per_arm, lift):
    everyone = np.r_[users, np.zeros(round(UNSEEN()))]
    per_arm *= len(everyone) / len(users)
    error = np.sqrt(everyone.var(ddof=1) * (1 + (1 + lift) ** 2) / per_arm)
    shift = lift * everyone.mean() / error
    return stats.nct.sf(stats.t.ppf(0.975, 2 * per_arm - 2), 2 * per_arm - 2, shift)


@pytest.mark.parametrize("measure", ["orders", "value"])
def test_the_figures_agree_with_a_calculation_from_the_log(measure):
    size, users = rc.ab_test_size(LOG, 0.12, measure), totals(LOG, measure)
    half = len(users) // 2
    assert (size.users, size.days, size.cap) == (len(users), 30, None)
    needed = optimize.brentq(lambda n: power_by_formula(users, n, 0.12) - 0.8, 100, 1e5)
    assert size.users_per_arm == pytest.approx(needed, abs=2)
    least = optimize.brentq(lambda lift: power_by_formula(users, half, lift) - 0.8, 0.01, 0.5)
    assert size.smallest_lift == pytest.approx(least, rel=1e-3)
    by_week = [power_by_formula(totals(LOG, measure, 7 * n), half, 0.12) for n in range(1, 29)]
    assert size.weeks == 1 + next(n for n, power in enumerate(by_week) if power >= 0.8)


@pytest.mark.parametrize("measure", ["orders", "value"])
@pytest.mark.parametrize("name", SHOPS)
@pytest.mark.slow
def test_a_test_of_that_size_has_the_stated_power(name, measure):
    """The arms are drawn from all the shop's users, also those whom the log lacks."""
    log = shop_log(**SHOPS[name])
    log = with_whale(log) if name == "one huge order" else log
    size = rc.ab_test_size(log, 0.1, measure)
    users = totals(log, measure).clip(max=size.cap or np.inf)
    power = partial(simulated_power, users, SHOPS[name]["users"] - len(users))
    assert power(size.users_per_arm, 0.1) == pytest.approx(0.8, abs=0.03)
    assert power(size.users // 2, size.smallest_lift) == pytest.approx(0.8, abs=0.03)
    assert power(size.users // 2, 0) == pytest.approx(0.05, abs=0.015)


@pytest.mark.slow
def test_it_holds_for_a_real_split_of_next_months_users_and_extra_orders():
    """No draw from the log: a new month of the same shop, in which one arm orders more often."""
    random = np.random.default_rng(0)
    rates = random.gamma(2, 0.75, 6000)  # orders in 30 days
    user = np.arange(len(rates)).repeat(random.poisson(rates * 4))
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.random(len(user)) * 120, "D")
    items = random.integers(50, size=len(user))
    log = pd.DataFrame({"user": user, "item": items, "time": times, "price": 1.0})
    lift, seen = rc.ab_test_size(log).smallest_lift, 0
    for _ in range(2000):
        treated = random.permutation(len(rates)) % 2 == 0
        orders = random.poisson(rates * (1 + lift * treated))
        seen += stats.ttest_ind(orders[treated], orders[~treated], equal_var=False).pvalue < 0.05
    assert seen / 2000 == pytest.approx(0.8, abs=0.03)


def test_one_huge_order_is_capped_and_that_is_said():
    size, plain = (rc.ab_test_size(log, measure="value") for log in (with_whale(LOG), LOG))
    users = totals(with_whale(LOG), "value")
    assert size.cap == pytest.approx(np.quantile(users[users > 0], 0.99), rel=0.02)
    assert AbTest.CAPPED in [finding.kind for finding in size.findings]
    assert size.users_per_arm <= plain.users_per_arm


def test_the_same_users_coming_back_are_not_counted_as_new_evidence():
    size = rc.ab_test_size(LOG, 0.02)
    assert size.weeks is None
    assert size.findings[1].kind is AbTest.OVER_A_YEAR


def test_a_short_log_says_how_much_it_covers_and_gives_a_least_number_of_weeks():
    size = rc.ab_test_size(LOG[LOG.time < "2024-01-15"], 0.05)
    assert (size.days, size.weeks) == (14, None)
    assert size.findings[1].kind is AbTest.LONGER_THAN_LOG
    assert size.findings[1].figures["weeks"] > 2


def test_a_shop_that_could_see_next_to_nothing_is_told_so():
    size = rc.ab_test_size(shop_log(users=90, orders=260))
    assert size.smallest_lift is None
    assert "only a rise of more than 50%" in size.text


def test_a_mistyped_year_moves_neither_end_of_the_log():
    short = LOG[LOG.time < "2024-01-15"]
    strays = short[:2].assign(time=pd.to_datetime(["2042-01-03", "2004-01-03"]))
    assert rc.ab_test_size(pd.concat([short, strays])) == rc.ab_test_size(short)


def test_a_log_of_a_few_days_and_one_of_steady_subscribers_get_sane_answers():
    days = rc.ab_test_size(LOG[LOG.time < "2024-01-06"])
    assert "in the 5 days to 2024-01-05" in days.text and "weeks or more" in days.text
    months = pd.date_range("2024-01-01", periods=8, freq="30D")
    steady = pd.MultiIndex.from_product([range(200), months], names=["user", "time"]).to_frame()
    size = rc.ab_test_size(steady.assign(item=np.arange(len(steady)) % 30).reset_index(drop=True))
    assert (size.users_per_arm, size.smallest_lift, size.cap) == (30, 0, None)


@pytest.mark.slow
def test_the_weeks_hold_for_a_shop_of_one_time_buyers_whose_number_rises():
    pool, per_day, random = 100_000, 8000 / 365, np.random.default_rng(0)
    size = rc.ab_test_size(shop_log(users=pool, days=365, orders=8000, skew=0), lift=0.1)
    control = pool / 2 * per_day / pool * 7 * size.weeks
    a, b = (random.poisson(mean, 20_000) for mean in (control, 1.1 * control))
    assert ((b - a) / np.sqrt(a + b) > 1.96).mean() == pytest.approx(0.8, abs=0.04)


def test_the_order_of_the_rows_changes_nothing():
    shuffled = LOG.sample(frac=1, random_state=0)
    assert (
        rc.ab_test_size(shuffled, measure="value").text
        == rc.ab_test_size(LOG, measure="value").text
    )


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (LOG[["user", "item"]], {}, "needs a time column"),
        (LOG[["user", "item", "time"]], {"measure": "value"}, "no prices"),
        (LOG, {"lift": 5}, "from 0.001 to 0.5"),
        (LOG, {"lift": 0}, "from 0.001 to 0.5"),
        (LOG, {"measure": "clicks"}, "one of orders, value"),
        (LOG[LOG.user.isin(LOG.user[:40])], {}, "active users, and it takes 30"),
    ],
)
def test_what_cannot_be_sized_is_refused_with_the_cause(data, options, cause):
    with pytest.raises(rc.InputError, match=cause):
        rc.ab_test_size(data, **options)


def test_a_click_table_has_no_users_to_split():
    with pytest.raises(rc.InputError, match="needs users"):
        rc.ab_test_size(rc.load(clicks(), label_column="label"))
