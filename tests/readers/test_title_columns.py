import pandas as pd
import pytest

from recsys_core.readers.loading import load
from tests.readers.samples import ratings, refusal, warnings_of

ROWS = ratings(users=10, items=60)
IDS = range(1, 61)


def texts(pattern, ids=IDS):
    return [pattern.format(item) for item in ids]


ITEMS = pd.DataFrame(
    {
        "item_id": IDS,
        "link": texts("https://shop.example/{}"),
        "barcode text": texts("AB-{}"),
        "author": texts("Writer {}"),
        "genre": ["crime", "verse"] * 30,
    }
)


@pytest.mark.parametrize(
    "name", ["Product", "Item", "名称", "書名", "nom", "display_name", "Tuote"]
)
def test_titles_are_found_under_any_name(name):
    data = load(ROWS, items=ITEMS.assign(**{name: texts("Book {}")}))
    assert data.catalogue.titles == texts("Book {}", data.catalogue.item_ids)
    assert data.summary.notes.columns["title"] == name
    assert [*data.summary.features] == ["item.author", "item.genre", "item.title"]


def test_other_text_is_no_title_and_only_words_are_a_feature():
    data = load(ROWS, items=ITEMS)
    assert data.catalogue.titles == data.catalogue.item_ids
    assert "link, barcode text." in warnings_of(data)
    assert data.summary.features["item.author"] == "text"


def test_a_name_is_preferred_to_a_description():
    items = ITEMS.assign(description=texts("All about {}"), Product=texts("Book {}"))
    assert load(ROWS, items=items).summary.notes.columns["title"] == "Product"


@pytest.mark.parametrize(
    ("chosen", "pattern"),
    [(None, "Book {}"), ("Author", "Writer {}"), ("own", "Own {}"), ("none", "{}")],
)
def test_the_title_is_chosen_from_either_table(chosen, pattern):
    rows = ROWS.assign(own=texts("Own {}", ROWS["item"]))
    data = load(rows, items=ITEMS.assign(title=texts("Book {}")), title_column=chosen)
    assert data.catalogue.titles == texts(pattern, data.catalogue.item_ids)


def test_an_unknown_title_column_is_answered_with_those_of_both_tables():
    assert refusal(ROWS, items=ITEMS, title_column="x").choices == [*ITEMS, *ROWS]
