import base64
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

import recsys_core as rc
from tests.driving import button, choose, go_to, press, settle, wait_until_idle

pytestmark = pytest.mark.slow
TITLES = [
    *("2*3*4", "<i>Slanted</i> tale", "![x](x.png)", "=2+2", ":blue[Sky]", "$1 or $2"),
    *('Say "hi", Bob', "Léon", "羅生門", "[here](#there)"),
]
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


@pytest.fixture
def archive(tmp_path):
    """Laid out as GroupLens's ml-latest-small is."""
    pairs = [(user, item) for user in range(1, 61) for item in range(10) if (user + item) % 4]
    ratings = pd.DataFrame(pairs, columns=["userId", "movieId"])
    ratings["rating"] = 1 + (ratings["userId"] * ratings["movieId"]) % 5
    films = pd.DataFrame({"movieId": range(10), "title": TITLES, "genres": ["A|B", "C"] * 5})
    with zipfile.ZipFile(tmp_path / "films.zip", "w") as zipped:
        zipped.writestr("films/ratings.csv", ratings.to_csv(index=False))
        zipped.writestr("films/movies.csv", films.to_csv(index=False))
    return tmp_path / "films.zip"


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_text(f"Check what we understood of {name}")).to_be_visible()
    settle(page)


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value


def test_from_an_upload_to_a_report(visit, archive, tmp_path):
    page = visit("/data?data=toy&models=nfm")
    upload(page, "films.zip", archive.read_bytes())
    press(page, "Use this data")
    expect(page.get_by_text("In use: films.zip")).to_be_visible()

    bad = [
        ("empty.csv", b"", "is empty"),
        ("photo.png", PNG, "image"),
        ("few.csv", b"user,rating\n1,5\n2,3\n", "No item column"),
    ]
    for name, content, cause in bad:
        upload(page, name, content)
        expect(page.get_by_role("alert").filter(has_text=cause)).to_be_visible()
        expect(page.get_by_text("In use: films.zip")).to_be_visible()
        press(page, "Discard")

    press(page, "Train on it")
    wait_until_idle(page, finished=1)
    choose(page, "Features", "item.genres")
    press(page, "Train")
    wait_until_idle(page, finished=2)
    expect(page.locator(".change b")).to_have_text("Features none → item.genres:")

    press(page, "Report")
    assert "History of" not in downloaded(page, "Download report").path().read_text("utf-8")
    page.get_by_text("Include sample users").click()
    settle(page)
    downloaded(page, "Download report").save_as(tmp_path / "report.html")
    report = visit((tmp_path / "report.html").as_uri(), offline=True)
    expect(report.locator(".chart .scatterlayer, .curves > svg")).to_have_count(5)
    assert set(report.locator(".title").all_inner_texts()) == set(TITLES)

    page.keyboard.press("Escape")
    go_to(page, "Explore")
    expect(page.locator(".list")).to_have_count(4)  # the history, two models and the baseline
    assert set(page.locator(".title").all_inner_texts()) == set(TITLES)
    page.get_by_text("Use it").click()
    press(page, "Refit on everything")
    choose(page, "Leave out", "Nothing")
    press(page, "Top ten for all")
    expect(page.get_by_role("alert").filter(has_text="'=2+2', is written after")).to_be_visible()
    assert "'=2+2" in downloaded(page, "CSV").path().read_text("utf-8-sig")
    assert set(pd.read_parquet(downloaded(page, "Parquet").path())["title"]) == set(TITLES)
    page.keyboard.press("Escape")
    model = downloaded(page, "Model").path()
    assert set(rc.load_model(model).recommend("1", exclude="nothing")["title"]) == set(TITLES)
