import hashlib
import io
import socket
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from recsys_core.readers.builtin import downloads
from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, csv, ratings, refusal


class Archive(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()
        self.wfile.write(self.server.content[: self.server.cut])

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server(monkeypatch):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("ml-1m/ratings.dat", csv(ratings(), header=False).replace(",", "::"))
        archive.writestr("ml-1m/README", "x" * 300_000)
    with HTTPServer(("127.0.0.1", 0), Archive) as server:
        server.content, server.asked, server.status, server.cut = packed.getvalue(), [], 200, None
        monkeypatch.setattr(downloads, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        checksum = f"md5:{hashlib.md5(server.content).hexdigest()}"
        monkeypatch.setitem(downloads.ARCHIVES, "ml-1m", checksum)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_name_downloads_once_and_shows_its_terms(server):
    data = load("ml-1m")
    assert_holds(data, ratings())
    assert data.summary.name == "ml-1m" and "non-commercial" in data.summary.notes.credit
    assert load(**data.summary.source).summary.key == data.summary.key
    assert server.asked == ["/ml-1m.zip"]


def test_progress_climbs_to_one(server):
    downloads.download("ml-1m", (shares := []).append)
    assert shares == sorted(shares) and shares[0] < 0.5 and shares[-1] == 1


def test_a_damaged_copy_is_fetched_again(server):
    downloads.download("ml-1m").write_bytes(b"half")
    assert downloads.download("ml-1m").read_bytes() == server.content


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"content": b"other"}, "checksum"),
        ({"status": 404}, "could not"),
        ({"cut": 9}, "could not"),
    ],
)
def test_a_failed_download_leaves_nothing(server, home, fault, cause):
    vars(server).update(fault)
    assert cause in str(refusal("ml-1m"))
    assert not [*(home / "downloads").iterdir()]


def test_offline_it_says_where_to_get_the_file(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # and never listens
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        monkeypatch.setattr(downloads, "BASE_URL", url)
        assert f"Download {url}ml-100k.zip yourself" in str(refusal("ml-100k"))


@pytest.mark.skipif(sys.platform == "win32", reason="it has access lists")
def test_a_download_before_any_store_is_its_owners_alone(server, home):
    archive = downloads.download("ml-1m")
    assert [path.stat().st_mode & 0o777 for path in (home, archive.parent)] == [0o700, 0o700]
