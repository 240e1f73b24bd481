import tempfile

import pytest

from recsys_core.cli.main import main
from recsys_core.data.read_options import ReadOptions
from recsys_core.errors import InputError
from recsys_core.readers.builtin import downloads
from recsys_core.readers.loading import load, read_dataset
from tests.readers.samples import assert_holds, csv, ratings


def test_the_table_is_shown_even_if_its_roles_are_unsettled():
    frame, shown = ratings().rename(columns={"user": "who"}), []
    with pytest.raises(InputError, match="user_column"):
        read_dataset({"source": frame}, ReadOptions(), {}, shown.append)
    assert [tables.table.column_names for tables in shown] == [[*frame]]


@pytest.mark.parametrize("is_folder", [True, False])
def test_a_file_or_folder_wins_over_a_download(tmp_path, monkeypatch, is_folder):
    monkeypatch.setattr(downloads, "download", lambda *_: pytest.fail("It downloads."))
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "ml-1m" / "ratings.csv" if is_folder else tmp_path / "ml-1m"
    path.parent.mkdir(exist_ok=True)
    path.write_text(csv(ratings()))
    assert_holds(data := load("ml-1m"), ratings())
    assert data.summary.source == {"source": str(tmp_path / "ml-1m")}
    assert main(["inspect", "ml-1m"]) == 0


@pytest.mark.parametrize("folder", ["a=b", "a[1]*"])
@pytest.mark.parametrize("name", ["ratings.csv", "ratings.jsonl"])
def test_the_temporary_folders_name_is_no_column(save, tmp_path, monkeypatch, folder, name):
    (tmp_path / folder).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / folder))
    rows = ratings()
    text = csv(rows) if name.endswith("csv") else rows.to_json(orient="records", lines=True)
    assert_holds(data := load(save(text, name)), rows)
    assert not data.to_dict()["warnings"]
