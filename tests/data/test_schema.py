import pandas as pd
import pytest

from recsys_core.data.schema import FieldType
from recsys_core.readers.loading import load
from tests.clicks.tables import clicks


def types(data):
    return {field.name: field.type for field in data.summary.schema.fields}


@pytest.fixture
def ratings():
    rows = pd.DataFrame({"user": [*"aabbcc"], "item": [*"xyxyxz"], "rating": [1, 2, 3, 4, 5, 3]})
    items = pd.DataFrame({"item": [*"xyz"], "title": [*"XYZ"], "genres": ["a|b", "a", "b|c"]})
    return load(rows.assign(time=pd.date_range("2024-01-01", periods=6)), items=items)


def test_every_field_of_ratings_has_a_type(ratings):
    assert types(ratings) == {
        "user": FieldType.ID,
        "item": FieldType.ID,
        "rating": FieldType.AMOUNT,
        "time": FieldType.TIME,
        "order": FieldType.ORDER,
        "title": FieldType.TEXT,
        "item.genres": FieldType.LIST,
        "item.title": FieldType.TEXT,
    }
    assert ratings.summary.id_counts == {"user": 3, "item": 3}
    assert ratings.catalogue.ids == {"user": [*"abc"], "item": [*"xyz"]}


def test_a_click_table_is_data_whose_schema_has_no_ids():
    data = load(clicks(), label_column="label")
    schema = data.summary.schema
    assert schema.has(FieldType.LABEL) and not schema.has(FieldType.ID)
    assert data.catalogue.ids == {}
    categories = [name for name, kind in data.summary.features.items() if kind == "categorical"]
    assert schema.identifiers == categories == [*data.summary.id_counts] != []
