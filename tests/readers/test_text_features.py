"""Which columns are text, and which text an item gets."""

import json

import pandas as pd
import pytest

from recsys_core.data.feature_choice import feature_names
from recsys_core.readers.loading import load
from recsys_core.store.datasets import DatasetStore
from recsys_core.text.reading import FeatureNote
from tests.titled import ITEMS, title, titled_log

LOG = titled_log()
BARE = LOG.drop(columns="Description")
TABLE = pd.DataFrame({"item": range(ITEMS), "name": map(title, range(ITEMS))})


def texts(data, name="item.title"):
    catalogue = data.catalogue.with_every_item
    (feature,) = (each for each in catalogue.features if each.name == name)
    return dict(zip(catalogue.item_ids, feature.values, strict=True))


def with_rows(*rows):
    more = pd.DataFrame(rows, columns=LOG.columns)
    return pd.concat([LOG, more.assign(time=pd.to_datetime(more["time"]))], ignore_index=True)


def test_titles_are_one_feature_wherever_they_come_from():
    in_log, in_table = load(LOG), load(BARE, items=TABLE)
    assert in_log.summary.features == in_table.summary.features == {"item.title": "text"}
    assert texts(in_log) == texts(in_table) == {str(n): title(n) for n in range(ITEMS)}
    for name in "Description", "title", "all":
        assert feature_names(in_log.summary, [name]) == ("item.title",)


def test_words_are_text_and_addresses_and_codes_are_not():
    about = [f"Holds {n} litres; see https://example.com/{n} for more" for n in range(ITEMS)]
    links, codes = (TABLE["item"].map(f.format) for f in ("https://example.com/{}", "AB-{}"))
    data = load(BARE, items=TABLE.assign(about=about, link=links, barcode=codes))
    assert data.summary.features == {"item.about": "text", "item.title": "text"}


def test_a_short_tables_description_is_text_and_no_category():
    table = TABLE[:8].assign(description=[f"A fine {title(n)}" for n in range(8)])
    data = load(BARE, items=table)
    assert data.summary.features["item.description"] == "text"
    assert texts(data, "item.description")["9"] is texts(data)["9"] is None


def test_an_item_that_only_a_table_of_titles_has_is_kept():
    table = pd.concat([TABLE, pd.DataFrame({"item": [99], "name": ["green teapot"]})])
    assert texts(load(BARE, items=table))["99"] == "green teapot"


def test_ids_that_are_names_can_be_the_titles():
    data = load(BARE.assign(item=LOG["Description"]), title_column="item")
    assert texts(data)[title(3)] == title(3)


@pytest.mark.parametrize("seed", range(3))
def test_an_item_gets_its_earliest_text_in_any_order_of_rows(seed):
    first = [(n, 99, "2024-01-05", text) for n, text in enumerate(["b cup", None, "a cup"])]
    later = [(n, 99, "2024-03-20", "renamed cup") for n in range(3, 9)]
    data = load(with_rows(*first, *later).sample(frac=1, random_state=seed))
    assert texts(data)["99"] == "a cup"
    assert data.catalogue.titles[data.catalogue.item_codes["99"]] == "renamed cup"


def test_a_text_that_comes_only_later_is_not_used_and_is_counted():
    data = load(with_rows((0, 99, "2024-01-05", None), (1, 99, "2024-03-20", "late cup")))
    assert texts(data)["99"] is None
    assert FeatureNote.LATE_TEXT(items=1, column="Description") in data.summary.notes.warnings


def test_data_stored_before_titles_were_a_feature_keeps_its_key_and_gains_them(tmp_path):
    data = load(BARE, items=TABLE)
    folder = tmp_path / "datasets" / DatasetStore(tmp_path).add(data).key
    (folder / "catalogue.json").write_text(data.catalogue.without_titles().to_json(), "utf-8")
    stored = json.loads((folder / "summary.json").read_bytes()) | {"version": 4, "features": {}}
    (folder / "summary.json").write_text(json.dumps(stored), "utf-8")
    again = DatasetStore(tmp_path).dataset(data.summary.key)
    assert again.summary.features == data.summary.features and texts(again) == texts(data)
