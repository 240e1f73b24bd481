import pytest

from recsys_core.data.loading import load
from tests.data.product_lists import CODE_PAGES, product_list
from tests.data.samples import refusal, warnings_of

LISTS = [(page, language) for page, languages in CODE_PAGES.items() for language in languages]


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "seed"), [(30, 0), (3000, 1)])
@pytest.mark.parametrize(("page", "language"), LISTS)
def test_a_product_list_is_read_in_its_code_page(save, page, language, rows, seed):
    text, names = product_list(language, rows, seed)
    data = load(save(text.encode(page)))
    assert data.to_frame()["item"].tolist() == names
    assert f"was read as {page}" in warnings_of(data)


@pytest.mark.parametrize(
    "name", ["£5 voucher", "Card £10", "Card 5€", "Ann’s mug", "Lego®", "Pão", "Blåbær", "20°C"]
)
def test_one_sign_in_a_long_western_file(save, name):
    text = "user,item\n" + "".join(f"u{n},{'Mug' if n % 3 else name}\n" for n in range(3000))
    assert load(save(text.encode("cp1252"))).catalogue.item_ids == sorted([name, "Mug"])


def test_a_code_page_that_is_not_recognised_is_asked_for(save):
    path = save("user,item\na,Ελληνικός καφές\nb,Πράσινο τσάι με λεμόνι\n".encode("cp1253"))
    assert refusal(path).option == "encoding"
    assert load(path, encoding="cp1253").catalogue.item_ids[0] == "Ελληνικός καφές"
