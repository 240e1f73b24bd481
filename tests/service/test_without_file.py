"""The file of items to leave out."""

import shutil

import pytest

import recsys_core as rc
from recsys_core.errors import InputError
from recsys_core.service.id_file import read_ids
from recsys_core.service.model_source import ModelSource
from recsys_core.service.without_source import SECONDS_TO_RETURN, WithoutSource
from recsys_core.text.service import Trouble
from tests.service_process import Service

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
KNOWN = {"A1", "B2", "C3", "D4", "Matrix, The", "0", "1", "7"}


@pytest.mark.parametrize(
    "content",
    [
        "A1\nB2\n",
        "\nA1\n\nB2",
        "A1,B2",
        "A1;B2\n",
        "A1,\nB2,\n",
        '\ufeff"A1"\r\n"B2"\r\n',
        "A1\rB2\r",
        "\ufeffStockCode\r\nA1\r\nB2\r\n",
        "Artikel\nA1\nB2",
        "qty;sku\n0;A1\n1;B2\n",
        ",item\n0,A1\n1,B2\n",
        'id,title\nA1,"Two\nlines, and a comma"\nB2,C3\n',
        "our ref\tproduct\nA1\t7\nB2\t7\n",
        "A1,sold out\nB2,recalled\n",
        '["A1",\n "B2"]',
        "item\r\nA1\r\nB2\r\n".encode("utf-16"),
    ],
)
def test_ids_are_read_as_people_save_them(save, content):
    assert read_ids(save(content), KNOWN, "Our Ref") == {"A1", "B2"}


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("", set()),
        ("item,qty\n", set()),
        ("Matrix, The\nA1", {"Matrix, The", "A1"}),
        ("new, one\nMatrix, The", {"new", "one", "Matrix, The"}),
        ('"Matrix, The"\n', {"Matrix, The"}),
        ("A1,B2\nC3,D4\n", {"A1", "B2", "C3", "D4"}),
        ("new\nA1", {"new", "A1"}),
    ],
)
def test_other_lists(save, content, ids):
    assert read_ids(save(content), KNOWN, None) == ids


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("7,0\n1,0\n", "which column"),
        ("what,left\nA1,0\n", "which column"),
        ('["A1", "B', "no whole list"),
        (b"PK\3\4\0\0\0", "not a text file"),
    ],
)
def test_what_cannot_be_told_is_refused(save, content, cause):
    with pytest.raises(InputError, match=cause):
        read_ids(save(content), KNOWN, None)


def test_ids_leave_at_once_and_return_only_after_a_while(save, exported):
    edition, path = ModelSource(exported()).edition, save("i1\ni2\n")
    source, wait = WithoutSource(path, edition), SECONDS_TO_RETURN

    def at(now, content=None):
        if content is not None:
            save(content)
        source.look(edition, now)
        return source.ids

    assert at(1, "") == at(2, "i1\n") == {"i1", "i2"}
    assert at(3, "i1\ni2\ni3\n") == at(100) == {"i1", "i2", "i3"}
    assert at(100, "i3\ni4\n") == {"i1", "i2", "i3", "i4"}
    assert at(99 + wait, "i3\ni4\ni5\n") > at(100 + wait) == {"i3", "i4", "i5"}
    path.unlink()
    assert at(200) == at(300) == {"i3", "i4", "i5"}
    assert source.refusal.trouble.kind is Trouble.WITHOUT_UNREADABLE
    assert at(400, b"\0\0") == at(500) == {"i3", "i4", "i5"}
    assert source.refusal.trouble.kind is Trouble.WITHOUT_UNUSABLE
    assert at(510, "<html>502 Bad Gateway</html>") == at(590) == {"i3", "i4", "i5"}
    assert source.refusal.trouble.kind is Trouble.WITHOUT_UNKNOWN
    assert WithoutSource(path, edition).refusal  # which does not keep a copy from starting
    assert at(600, "") and not at(600 + wait) and not source.refusal


def test_it_applies_on_top_of_a_requests_filters_and_outlasts_a_swap(save, exported, tmp_path):
    gone = [f"i{n}" for n in range(0, 50, 2)]
    path = save("\n".join(["sku", *gone, *(f"new-{n}" for n in range(30_000))]))
    live = shutil.copy(exported(), tmp_path / "live.safetensors")
    with Service(live, "--without-file", path) as service:

        def listed(path, **given):
            answer = service.get(path, **given).json
            assert answer["warnings"] == []
            return [item["item"] for item in answer["items"]]

        assert service.health["without_file"] == {"ids": 30_025, "unknown": 30_000}
        for file in exported(), exported("mf", "rating", "ratings"):
            service.swap(file)
            model, both = rc.load_model(file), {"without": [*gone, "i1"]}
            for path_, given, frame in (
                ("/recommend", {"user": "u1"}, model.recommend("u1", **both)),
                ("/recommend", {"user": "new"}, model.recommend("new", **both)),
                ("/recommend", {"basket": "i2"}, model.recommend_for(basket=["i2"], **both)),
                ("/similar", {"item": "i2"}, model.similar_items("i2", **both)),
            ):
                assert listed(path_, **given, without="i1") == frame["item"].tolist()
        assert listed("/recommend", user="new", only="i2,i3") == ["i3"]
        save("i3\n")
        service.wait_for(lambda: "i3" not in listed("/recommend", user="new", k=50))
        path.unlink()
        (trouble,) = service.wait_for(lambda: service.health["trouble"])
        assert "leave out" in trouble and tmp_path.name not in trouble
        assert "i3" not in listed("/recommend", user="new", k=50)
        service.wait_for(lambda: service.log.count("stay left out") == 1)
