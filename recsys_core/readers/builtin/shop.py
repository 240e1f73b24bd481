"""A generated shop whose true preferences are known, and with them the best possible score."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from recsys_core.data.dataset import Catalogue, Dataset, Feature
from recsys_core.data.notes import Notes
from recsys_core.readers.summary import make_dataset

PRODUCTS = {
    "Kitchen": ("Kettle", "Skillet", "Knife Set", "Teapot", "Grinder"),
    "Outdoors": ("Tent", "Backpack", "Lantern", "Hammock", "Flask"),
    "Audio": ("Headphones", "Speaker", "Turntable", "Radio", "Microphone"),
    "Garden": ("Planter", "Trowel", "Bird Feeder", "Watering Can", "Shears"),
    "Office": ("Notebook", "Desk Lamp", "Fountain Pen", "Chair", "Planner"),
    "Fitness": ("Yoga Mat", "Kettlebell", "Skipping Rope", "Bottle", "Trainers"),
    "Toys": ("Puzzle", "Kite", "Train Set", "Robot", "Board Game"),
    "Clothing": ("Scarf", "Raincoat", "Jumper", "Boots", "Cap"),
}
LINES = ("Alder", "Birch", "Cove", "Dune", "Ember", "Fjord", "Grove", "Harbour", "Isle", "Juniper")
STYLES = ("Classic", "Compact", "Deluxe", "Eco", "Retro", "Smart")
SEGMENTS = ("Student", "Parent", "Commuter", "Athlete", "Collector", "Retiree")
REGIONS = ("North", "South", "East", "West")
RANK = 6
NOISE = 0.55
YEAR_START, YEAR_SECONDS = 1_704_067_200, 366 * 86_400
BLOCK = 1_000_000


def generate_shop(
    rows: int = 100_000, users: int | None = None, items: int | None = None, seed: int = 0
) -> Dataset:
    """Tastes are part attributes and part individual; `region` is planted as a useless feature."""
    random = np.random.default_rng(seed)
    users = users or max(30, round(3000 * (rows / 100_000) ** 0.72))
    items = items or max(30, round(1500 * (rows / 100_000) ** 0.55))
    segment, age = random.integers(len(SEGMENTS), size=users), random.integers(18, 76, users)
    category = random.integers(len(PRODUCTS), size=items)
    styles = random.random((items, len(STYLES))).argsort(axis=1)[:, :2]
    dearness = random.normal(size=items)

    def traits(*groups: np.ndarray) -> np.ndarray:
        """A bias and a low-rank taste: what the groups share, plus something of one's own."""
        shared = sum(random.normal(size=(g.max() + 1, 1 + RANK))[g] for g in groups)
        own = random.normal(size=(len(groups[0]), 1 + RANK))
        return (0.8 * shared / np.sqrt(len(groups)) + 0.6 * own).astype(np.float32)

    user_traits, item_traits = traits(segment), traits(category, *styles.T)
    budget = (age - 46) / 17
    user, item = _who_bought_what(random, rows, segment, category)
    truth = np.empty(rows)
    for start in range(0, rows, BLOCK):
        u, i = user[start : start + BLOCK], item[start : start + BLOCK]
        taste = np.einsum("nk,nk->n", user_traits[u, 1:], item_traits[i, 1:]) / np.sqrt(RANK)
        wrong_price = np.tanh(np.abs(budget[u] - dearness[i]))  # the non-linear part
        biases = user_traits[u, 0] + item_traits[i, 0]
        truth[start : start + BLOCK] = 3.95 + 0.3 * biases + 0.6 * taste - 0.7 * wrong_price
    rating = np.rint(truth + random.normal(0, NOISE, rows)).clip(1, 5).astype(np.float32)

    groups = list(PRODUCTS)
    titles = [
        f"{LINES[n % 10]} {STYLES[styles[n, 0]]} {PRODUCTS[groups[c]][n // 10 % 5]} {n // 50 + 1}"
        for n, c in enumerate(category)
    ]
    features = [
        Feature("user", "segment", "categorical", [SEGMENTS[s] for s in segment]),
        Feature("user", "age", "numeric", age.tolist()),
        Feature("user", "region", "categorical", random.choice(REGIONS, users).tolist()),
        Feature("item", "category", "categorical", [groups[c] for c in category]),
        Feature("item", "styles", "multi-valued", [f"{STYLES[a]}|{STYLES[b]}" for a, b in styles]),
        Feature("item", "price", "numeric", (40 * np.exp(0.4 * dearness)).round(2).tolist()),
    ]
    user_ids, item_ids = [f"C{n + 1}" for n in range(users)], [f"P{n + 1}" for n in range(items)]
    time = np.sort(YEAR_START + random.integers(YEAR_SECONDS, size=rows)).astype(float)
    coded = pd.DataFrame({"user": user, "item": item, "rating": rating, "time": time}, copy=False)
    credit = generated_credit(truth[:BLOCK], rating[:BLOCK], NOISE)
    notes = Notes(columns={role: role for role in coded}, credit=credit)
    name = "shop" if rows == 100_000 else f"shop:{rows}"
    catalogue = Catalogue(user_ids, item_ids, titles, features)
    return make_dataset(name, catalogue, coded, "stars", notes, {"source": name})


def _who_bought_what(
    random: np.random.Generator, rows: int, segment: np.ndarray, category: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Distinct pairs with long tails on both sides. Each customer favours one department."""
    users, items = len(segment), len(category)
    if rows > users * items / 2:
        raise ValueError(f"{users} users and {items} items are too few for {rows} rows.")
    activity, popularity = random.lognormal(0, 1.0, users), random.lognormal(0, 1.3, items)
    favourite = (segment + random.integers(3, size=users)) % len(PRODUCTS)
    by_category = np.argsort(category, kind="stable")
    cumulative = popularity[by_category].cumsum() / popularity.sum()
    edges = np.r_[0, cumulative][np.searchsorted(category[by_category], range(len(PRODUCTS) + 1))]
    # Every user and item appears at least once, when there are rows enough.
    everyone = np.arange(min(rows, max(users, items)))
    pairs = np.sort(everyone % users * items + everyone % items)
    while missing := rows - len(pairs):
        user = np.repeat(np.arange(users), random.multinomial(missing, activity / activity.sum()))
        spot, loyal = random.random(missing), random.random(missing) < 0.6
        department = favourite[user[loyal]]
        spot[loyal] = edges[department] + spot[loyal] * np.diff(edges)[department]
        item = by_category[np.searchsorted(cumulative, spot).clip(max=items - 1)]
        pairs = np.sort(np.r_[pairs, user * items + item])
        pairs = pairs[np.r_[True, pairs[1:] != pairs[:-1]]]
    user, item = np.divmod(random.permutation(pairs), items)
    return user.astype(np.int32), item.astype(np.int32)


def generated_credit(truth: np.ndarray, rating: np.ndarray, noise: float) -> str:
    expected = 1 + sum(ndtr((truth - edge) / noise) for edge in (1.5, 2.5, 3.5, 4.5))
    best = np.sqrt(np.mean((rating - expected) ** 2))
    return (
        "Generated data, free of terms. Knowing every true preference would give an RMSE "
        f"of {best:.3f}."
    )
