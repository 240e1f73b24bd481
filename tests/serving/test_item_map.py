import numpy as np
import pytest

from recsys_core.errors import InputError
from recsys_core.readers.loading import load
from recsys_core.serving.item_map import item_map, layout


@pytest.mark.parametrize("key", ["mf", "two-tower", "ease"])
def test_items_of_one_genre_lie_together(trained, key):
    table = item_map(trained(key).model)
    assert list(table) == ["item", "title", "x", "y", "group", "count"]
    assert (table["title"].str.split().str[0] == table["group"]).all()
    points, groups = (table["x"] + 1j * table["y"]).to_numpy(), table["group"].to_numpy()
    nearest = np.abs(points[:, None] - points).argsort(1)[:, 1]
    assert (groups[nearest] == groups).mean() > 0.9
    assert table.equals(item_map(trained(key).model))


@pytest.mark.parametrize("most", [1, 2, 3, 20])
def test_the_most_popular_items_are_kept(trained, most):
    run = trained("mf")
    table = item_map(run.model, most)
    assert table["count"].tolist() == sorted(run.split.item_counts, reverse=True)[:most]
    assert np.isfinite(table[["x", "y"]]).all(axis=None)


def test_items_with_one_vector_and_no_genre_still_get_places(fit):
    table = item_map(fit(load("toy"), "mf", "rating", bucket_size=1, epochs=1).model)
    assert set(table["group"]) == {"Items"} and np.isfinite(table[["x", "y"]]).all(axis=None)


def test_items_that_are_all_equally_alike_get_places():
    for count in range(3, 30):
        places = np.array(layout(1 - np.eye(count, dtype=np.float32)))
        assert places.shape == (2, count) and np.isfinite(places).all()


def test_a_model_without_embeddings_has_no_map(trained):
    with pytest.raises(InputError, match="no embeddings"):
        item_map(trained("bias").model)
