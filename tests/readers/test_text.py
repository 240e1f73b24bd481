import pytest

from recsys_core.readers.loading import load
from tests.readers.product_lists import CODE_PAGES, product_list
from tests.readers.samples import refusal, warnings_of

MISTAKEN = {"pounds": "cp1252", "half-width": "cp932", "hiragana": "cp932"}
LISTS = [(page, each) for page, own in CODE_PAGES.items() for each in own if each not in MISTAKEN]


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "seed"), [(30, 0), (3000, 1)])
@pytest.mark.parametrize(("page", "language"), LISTS)
def test_a_product_list_is_read_in_its_code_page(save, page, language, rows, seed):
    text, names = product_list(language, rows, seed)
    data = load(save(text.encode(page)))
    assert data.to_frame()["item"].tolist() == names
    assert f"was read as {page}" in warnings_of(data)


@pytest.mark.parametrize("name", ["Card 5€", "Ann’s mug", "Pão", "Blåbær", "20°C"])
def test_one_sign_in_a_long_western_file(save, name):
    text = "user,item\n" + "".join(f"u{n},{'Mug' if n % 3 else name}\n" for n in range(3000))
    assert load(save(text.encode("cp1252"))).catalogue.item_ids == sorted([name, "Mug"])


@pytest.mark.parametrize("name", ["Crème brûlée", "£5", "→←", "Ⅱ①", "👍"])
def test_utf_8_is_never_taken_for_a_code_page(save, name):
    data = load(save(f"user,item\na,{name}\nb,Mug\n"))
    assert name in data.catalogue.item_ids and "was read as" not in warnings_of(data)


@pytest.mark.parametrize("language", MISTAKEN)
def test_a_guess_shows_what_it_gave_and_can_be_set_right(save, language):
    text, names = product_list(language, 30)
    path = save(text.encode(MISTAKEN[language]))
    guessed = load(path)
    first = next(name for name in guessed.to_frame()["item"] if not name.isascii())
    assert f"which gives {first!r}" in warnings_of(guessed)
    named = load(path, encoding=MISTAKEN[language])
    assert named.to_frame()["item"].tolist() == names and not warnings_of(named)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_wide_encoding_that_is_not_recognised_is_asked_for(save, encoding):
    path = save("user,item\na,Léon\nb,Up\n".encode(encoding))
    assert encoding in refusal(path).choices
    assert load(path, encoding=encoding).catalogue.item_ids == ["Léon", "Up"]
