"""Generated film ratings with a user x item x mood term, which no sum of pairs can express."""

import numpy as np
import pandas as pd

from recsys_core.data.dataset import Catalogue, Dataset, Feature
from recsys_core.data.notes import Notes
from recsys_core.readers.builtin.shop import generated_credit
from recsys_core.readers.summary import make_dataset

NAME = "generated-moods"
# What a mood multiplies a viewer's taste by, and its share of the rows.
MOODS = {"as usual": (1.0, 0.75), "wants a change": (-1.0, 0.25)}
# fmt: off
ADJECTIVES = ("Last", "Silent", "Golden", "Hidden", "Broken", "Distant", "Midnight", "Paper",
              "Restless", "Winter")
NOUNS = ("Harbour", "Orchard", "Signal", "Letter", "Voyage", "Garden", "Witness", "Carnival",
         "Frontier", "Promise", "Island", "Circus", "Station", "Mirror", "Summit", "Lantern",
         "Crossing", "Stranger", "Kingdom", "Waltz")
# fmt: on
USERS, ROWS = 200, 24_000
RANK = 2
NOISE = 0.4


def generate_moods() -> Dataset:
    """A viewer who wants a change likes the films that they would usually dislike."""
    random = np.random.default_rng(0)
    titles = [f"The {adjective} {noun}" for noun in NOUNS for adjective in ADJECTIVES]
    items = len(titles)
    user, item = np.divmod(random.permutation(USERS * items)[:ROWS], items)
    signs, shares = np.array(list(MOODS.values())).T
    mood = random.choice(len(MOODS), ROWS, p=shares)

    # A bias and a low-rank taste for each.
    viewers, films = (random.normal(size=(count, 1 + RANK)) for count in (USERS, items))
    taste = (viewers[user, 1:] * films[item, 1:]).sum(1) / np.sqrt(RANK)
    truth = 3.2 + 0.3 * (viewers[user, 0] + films[item, 0]) + 0.9 * signs[mood] * taste
    rating = np.rint(truth + random.normal(0, NOISE, ROWS)).clip(1, 5).astype(np.float32)

    context = Feature("context", "mood", "categorical", list(MOODS))
    user_ids, item_ids = [f"V{n + 1}" for n in range(USERS)], [f"F{n + 1}" for n in range(items)]
    codes = pd.DataFrame({"user": user, "item": item, context.name: mood}, dtype=np.int32)
    credit = generated_credit(truth, rating, NOISE)
    notes = Notes(columns={role: role for role in ("user", "item", "rating")}, credit=credit)
    catalogue = Catalogue(user_ids, item_ids, titles, [context])
    coded = codes.assign(rating=rating)
    return make_dataset(NAME, catalogue, coded, "stars", notes, {"source": NAME})
