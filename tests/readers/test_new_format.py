"""A format is one new file in readers/formats/, and then works wherever files are read."""

import sys
import zipfile

import pandas as pd
import pytest

import recsys_core as rc
from recsys_core.data.dataset import ReadAs
from recsys_core.readers import formats
from recsys_core.readers.new_rows import read_new_rows
from recsys_core.readers.predictions import read_predictions
from recsys_core.tasks import Rating
from tests.clicks.tables import clicks
from tests.readers.samples import assert_holds, ratings, refusal

ROWS = ratings()
ITEMS = pd.DataFrame({"item": range(1, 9), "title": list("ABCDEFGH")})
NEW_FILE = """
import pandas as pd

from recsys_core.readers.frames import from_frame
from recsys_core.readers.reader import Reader


def read(file):
    return from_frame(pd.read_xml(file.path, parser="etree"), file.path.name)


READER = Reader("XML records", read, (".xml",))
"""


@pytest.fixture
def saved(tmp_path, monkeypatch):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "xml_records.py").write_text(NEW_FILE)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path / "code")])
    formats.readers.cache_clear()

    def save(frame, name):
        frame.to_xml(tmp_path / name, index=False, parser="etree")
        return tmp_path / name

    yield save
    formats.readers.cache_clear()
    sys.modules.pop(f"{formats.__name__}.xml_records", None)


def test_without_its_reader_the_file_is_refused_with_the_formats(save):
    reason = refusal(save("<data/>", "ratings.xml")).reason
    assert "is a document" in reason and "Parquet" in reason and "XML" not in reason


def test_it_is_read_alone_in_a_folder_and_in_a_zip(saved, tmp_path):
    source, items = saved(ROWS, "ratings.xml"), saved(ITEMS, "items.xml")
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        for path in source, items:
            archive.write(path, path.name)
    for data in rc.load(source, items=items), rc.load(tmp_path), rc.load(tmp_path / "both.zip"):
        assert_holds(data, ROWS)
        assert sorted(data.catalogue.titles) == ITEMS["title"].tolist()


def test_it_holds_predictions(saved):
    data, scores = rc.load(ROWS), ROWS[["user", "item"]].assign(score=ROWS["rating"])
    about = data.summary, data.catalogue, Rating()
    from_file = read_predictions(saved(scores, "scores.xml"), *about)
    assert from_file.digest == read_predictions(scores, *about).digest


def test_it_holds_rows_to_score(saved):
    table = clicks(100)
    data = rc.load(table, label_column="label")
    rows = read_new_rows(saved(table, "new.xml"), data.catalogue, ["field.ad"], ReadAs())
    place = data.catalogue.key_columns.index("field.ad")
    assert rows.keys[:, place].tolist() == data.coded["field.ad"].tolist()


def test_it_is_listed_among_the_formats(saved, save):
    assert "XML records" in formats.format_names()
    assert "XML records" in refusal(save("x", "photo.png")).reason
