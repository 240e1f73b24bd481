"""Write the made-up shop that the guide uses: orders.csv and products.csv, in the current folder.

python examples/make_orders.py

Each customer mostly buys from one category. As in a real export, postage is listed as a product,
a return has a negative quantity, and a guest's order has no customer.
"""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS, CUSTOMERS = 15_000, 1_200
COLOURS = ["Blue", "Red", "Green", "White", "Black", "Yellow", "Grey", "Orange", "Pink", "Brown"]
GOODS = {
    "Audio": ["headphones", "speaker", "radio", "turntable", "microphone", "earbuds"],
    "Garden": ["watering can", "trowel", "planter", "hose", "deckchair", "lantern"],
    "Kitchen": ["kettle", "teapot", "saucepan", "apron", "mug", "toaster"],
    "Office": ["notebook", "desk lamp", "pen", "stapler", "folder", "chair"],
    "Toys": ["kite", "robot", "yo-yo", "train", "ball", "puzzle"],
}


def products() -> pd.DataFrame:
    rows = [
        (f"{colour} {thing}", category)
        for category, things in GOODS.items()
        for colour in COLOURS
        for thing in things
    ]
    table = pd.DataFrame(rows, columns=["title", "category"])
    table.insert(0, "product", [f"P{number}" for number in range(1, len(table) + 1)])
    table.loc[len(table)] = ["POSTAGE", "Postage", "Service"]
    return table


def orders() -> pd.DataFrame:
    random = np.random.default_rng(0)
    categories, shelf = len(GOODS), len(COLOURS) * len(GOODS["Audio"])
    customer = random.integers(1, CUSTOMERS + 1, size=ROWS)
    is_loyal = random.random(ROWS) < 0.8
    category = np.where(
        is_loyal, (customer + 1) % categories, random.integers(categories, size=ROWS)
    )
    place = (shelf * random.random(ROWS) ** 2).astype(int)  # the first on a shelf sell best
    table = pd.DataFrame(
        {
            "customer": [f"C{number}" for number in customer],
            "product": [f"P{number + 1}" for number in shelf * category + place],
            "quantity": random.integers(1, 4, size=ROWS),
            "time": pd.date_range("2024-01-01", periods=ROWS, freq="35min"),
        }
    )
    table.loc[random.random(ROWS) < 0.04, "product"] = "POSTAGE"
    table.loc[random.random(ROWS) < 0.01, "quantity"] = -1
    table.loc[random.random(ROWS) < 0.005, "customer"] = None
    prices = pd.Series(random.integers(4, 60, categories * shelf + 1) + 0.95, products()["product"])
    prices["POSTAGE"] = 3.5
    table.insert(3, "price", table["product"].map(prices).map("${:.2f}".format))
    return table


def write(folder: Path) -> None:
    orders().to_csv(folder / "orders.csv", index=False)
    products().to_csv(folder / "products.csv", index=False)


if __name__ == "__main__":
    write(Path())
