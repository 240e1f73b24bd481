"""Generated click tables with a known answer."""

import numpy as np
import pandas as pd


def clicks(rows=3000, seed=0):
    """Clicks fall with the price, and depend on the pair of site and device, not on either."""
    random = np.random.default_rng(seed)
    site, device = random.integers(0, 6, rows), random.integers(0, 4, rows)
    price = random.lognormal(2, 0.7, rows).round(2)
    logits = 3.0 * ((site + device) % 2) - 1.5 - 1.5 * (np.log(price) - 2)
    return pd.DataFrame(
        {
            "label": (random.random(rows) < 1 / (1 + np.exp(-logits))).astype(int),
            "price": np.where(random.random(rows) < 0.05, np.nan, price),
            "site": [f"{n:03d}" for n in site],
            "device": np.array(["phone", "tablet", "desktop", "tv"])[device],
            "ad": [f"ad-{n}" for n in random.zipf(1.4, rows) % 500],
        }
    )


def criteo(rows=60, labelled=True):
    random, lines = np.random.default_rng(0), []
    for n in range(rows):
        counts = [
            "" if k == 4 or random.random() < 0.2 else str(random.geometric(0.1)) for k in range(13)
        ]
        codes = [
            "" if random.random() < 0.2 else f"{k:04x}e{random.integers(3):03x}" for k in range(26)
        ]
        lines.append("\t".join([*[str(n % 2)] * labelled, *counts, *codes]))
    return "\n".join(lines) + "\n"


def kinds(data):
    return {name: about["kind"] for name, about in data.to_dict()["fields"].items()}
