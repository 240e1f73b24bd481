import gzip
import tempfile
import zipfile

import pytest

from recsys_core.readers.loading import load
from tests.readers.samples import FILMS, assert_holds, csv, ratings, refusal

ROWS = ratings()
TITLES = ['"Quoted" start (1995)', *(f"{title} (1995)" for title in FILMS[:7])]
GENRES = ["Action|Comedy", "Drama"] * 4
FLAGS = ["0|1|0|0|0|1" + "|0" * 13, "0|" * 8 + "1" + "|0" * 10] * 4


def lines(template, *columns, encoding="utf-8"):
    rows = enumerate(zip(*columns, strict=True), 1)
    return "".join(template.format(n, *row) + "\n" for n, row in rows).encode(encoding)


BARE = csv(ROWS, header=False)
PEOPLE = ["F", "M"] * 5, [18, 25] * 5
QUOTED = [title.replace('"', '""') for title in TITLES]
MODERN = {
    "ratings.csv": csv(ROWS, header=["userId", "movieId", "rating", "timestamp"]),
    "movies.csv": b"movieId,title,genres\n" + lines('{},"{}",{}', QUOTED, GENRES),
    **dict.fromkeys(["tags.csv", "links.csv", "genome-scores.csv", "README.txt"], "a,b\n1,2\n"),
}
LAYOUTS = {
    "ml-100k": {
        "u.data": BARE.replace(",", "\t"),
        "u.item": lines("{}|{}|01-Jan-1995||url|{}", TITLES, FLAGS, encoding="latin-1"),
        "u.user": lines("{0}|{2}|{1}|writer|0123{0}", *PEOPLE),
        "u1.base": "1\t1\t1\t1\n",
        "u1.test": "1\t1\t1\t1\n",
    },
    "ml-1m": {
        "ratings.dat": BARE.replace(",", "::"),
        "movies.dat": lines("{}::{}::{}", TITLES, GENRES, encoding="latin-1"),
        "users.dat": lines("{0}::{1}::{2}::4::0123{0}", *PEOPLE),
    },
    "ml-10M100K": {
        "ratings.dat": BARE.replace(",", "::"),
        "movies.dat": lines("{}::{}::{}", TITLES, GENRES),
        "tags.dat": "1::1::fun::1\n",
    },
    "ml-20m": MODERN,  # as 25M and latest-small
}


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def setting(data, name):
    feature = next(feature for feature in data.catalogue.features if feature.name == name)
    ids = data.catalogue.user_ids if feature.side == "user" else data.catalogue.item_ids
    return [value for _, value in sorted(zip(map(int, ids), feature.values, strict=True))]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_grouplens_layouts_as_zips_and_folders(tmp_path, save, layout):
    files = {f"{layout}/{name}": content for name, content in LAYOUTS[layout].items()}
    for name, content in files.items():
        save(content, name)
    junk = {f"__MACOSX/{name}": b"\0" for name in files}
    data = load(zipped(tmp_path / "download.zip", files | junk))
    assert_holds(data, ROWS)
    assert data.catalogue.titles == [TITLES[int(item) - 1] for item in data.catalogue.item_ids]
    assert setting(data, "item.genres") == GENRES
    assert "GroupLens" in data.summary.notes.credit
    if layout in ("ml-100k", "ml-1m"):
        assert setting(data, "user.gender") == PEOPLE[0]
    assert load(tmp_path / layout).summary.key == data.summary.key


def test_recbole_files(save):
    header = ["user_id:token", "item_id:token", "rating:float", "timestamp:float"]
    path = save(csv(ROWS, sep="\t", header=header), "films/films.inter")
    items = lines("{}\t{}\t{}", FILMS[:2] * 4, ["Action Comedy", "Drama"] * 4)
    save(b"item_id:token\tmovie_title:token_seq\tclass:token_seq\n" + items, "films/films.item")
    save(b"user_id:token\tgender:token\n" + lines("{}\t{}", PEOPLE[0]), "films/films.user")
    data = load(path)
    assert_holds(data, ROWS)
    assert data.summary.features == {
        "user.gender": "categorical",
        "item.class": "multi-valued",
        "item.title": "text",
    }
    assert setting(data, "item.class") == GENRES and data.catalogue.titles[0] == "Amélie"
    assert load(path.parent).summary.key == data.summary.key


def test_a_folder_of_parts_keeps_its_split(save):
    for name, part in {"train": ROWS[:40], "valid": ROWS[40:50], "test": ROWS[50:]}.items():
        path = save(csv(part), f"parts/{name}.csv")
    assert load(path.parent).coded["part"].tolist() == [0] * 40 + [1] * 10 + [2] * (len(ROWS) - 50)


def test_an_unclear_archive_is_refused_with_what_it_holds(tmp_path):
    path = tmp_path / "export.zip"
    assert "a.csv, b.csv" in str(refusal(zipped(path, {"a.csv": "1", "b.csv": "2"})))
    assert "no table" in str(refusal(zipped(path, {"photo.jpg": "1"})))


@pytest.mark.parametrize("name", ["../../ratings.csv", "{}/ratings.csv", "..\\..\\ratings.csv"])
def test_an_archive_never_writes_outside_its_folder(tmp_path, monkeypatch, name):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    path = zipped(tmp_path / "export.zip", {name.format(tmp_path): csv(ROWS)})
    assert_holds(load(path), ROWS)
    assert sorted(tmp_path.rglob("*")) == [path, scratch]


def test_a_link_in_an_archive_is_only_text(tmp_path, save):
    member = zipfile.ZipInfo("ratings.csv")
    member.external_attr = 0o120777 << 16
    target = str(save(csv(ROWS), "private.csv"))
    assert refusal(zipped(tmp_path / "export.zip", {member: target})).reason


def link(path, target):
    path.parent.mkdir(exist_ok=True)
    try:
        path.symlink_to(target)
    except OSError:
        pytest.skip("This account may not make links.")


@pytest.mark.parametrize(
    ("real", "linked", "given"),
    [
        ("notes.md", "ratings.csv", "."),
        ("ratings.csv", "users.csv", "."),
        ("a.inter", "a.item", "a.inter"),
    ],
)
def test_a_link_out_of_the_folder_is_not_followed(tmp_path, save, real, linked, given):
    folder = save(csv(ROWS), f"shared/{real}").parent
    link(folder / linked, save(csv(ROWS), "private.csv"))
    assert "leads out of" in str(refusal(folder / given))


def test_a_linked_folder_is_not_entered_but_a_link_within_is_read(tmp_path, save):
    link(tmp_path / "shared" / "more", save(csv(ROWS), "private/ratings.csv").parent)
    assert "no table" in str(refusal(tmp_path / "shared"))
    link(tmp_path / "shared" / "ratings.csv", save(csv(ROWS), "shared/march.csv"))
    assert_holds(load(tmp_path / "shared"), ROWS)


RECORDS = ROWS.to_json(orient="records", lines=True)


@pytest.mark.parametrize(
    "files",
    [
        {"Garden_5.json": RECORDS, "README.txt": "Hello", "dataset-metadata.json": "{}"},
        {"export/reviews.json.gz": gzip.compress(RECORDS.encode())},
        {"ratings.json": ROWS.to_json(orient="records"), "tags.csv": "a,b\n1,2\n"},
        {"export.csv": csv(ROWS), "settings.json": "{}", "items.json": "{}"},
        {"ratings.csv": csv(ROWS), "ratings.json": "{}"},
    ],
    ids=" ".join,
)
def test_json_in_an_archive_is_read_unless_a_plainer_table_is_there(tmp_path, files):
    assert_holds(load(zipped(tmp_path / "export.zip", files)), ROWS)
