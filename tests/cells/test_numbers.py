import numpy as np
import pytest

from recsys_core.cells.numbers import read_numbers
from recsys_core.errors import InputError
from tests.readers.samples import column


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["4.5", "", "1e2"], [4.5, np.nan, 100]),
        (["4,5", "1.234,5", "n/a"], [4.5, 1234.5, np.nan]),
        (["1,234.5", "1,234", "(2)"], [1234.5, 1234, -2]),
        (["1,234,567", "999"], [1_234_567, 999]),
        (["1 234 567", "1'000", "−３"], [1_234_567, 1000, -3]),
        (["4.0 out of 5 stars", "3/5", "1 star", "★★☆☆☆"], [4, 3, 1, 2]),
        (["★★½", "5 - very good", "1 (poor)"], [2.5, 5, 1]),
        (["$5.50", "7 €", "80%"], [5.5, 7, 80]),
        (["4 pts", "2.5 pts", "3 pts"], [4, 2.5, 3]),
        (["5 kg", "5 g", "1"], [np.nan, np.nan, 1]),
        (["TRUE", "no", "👍", "いいえ"], [1, 0, 1, 0]),
    ],
)
def test_numbers_as_people_spell_them(cells, numbers):
    np.testing.assert_array_equal(read_numbers(column(*cells), "x", None)[0], numbers)


def test_a_blank_differs_from_a_cell_that_is_no_number():
    assert read_numbers(column("1.5", "nan", "inf"), "x", None)[1].tolist() == [False, False, True]
    assert read_numbers(column("1", "-", "good"), "x", None)[1].tolist() == [False, False, True]


@pytest.mark.parametrize("cells", [["1.234", "999"], ["1,234", "2,345"], ["1.5", "2,5"]])
def test_an_unclear_decimal_mark_is_a_question(cells):
    with pytest.raises(InputError) as caught:
        read_numbers(column(*cells), "x", None)
    assert (caught.value.option, caught.value.choices) == ("decimal", ["point", "comma"])
