import pytest

from recsys_core.data.loading import read_dataset
from recsys_core.data.reading.options import ReadOptions
from recsys_core.errors import InputError
from tests.data.samples import ratings


def test_the_table_is_shown_even_if_its_roles_are_unsettled():
    frame, shown = ratings().rename(columns={"user": "who"}), []
    with pytest.raises(InputError, match="user_column"):
        read_dataset({"source": frame}, ReadOptions(), {}, shown.append)
    assert [tables.interactions.column_names for tables in shown] == [[*frame]]
