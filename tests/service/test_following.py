"""Swapping the model file. Most tests take the looks themselves, and so need no waiting."""

import os
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from recsys_core.service.following import Follower
from recsys_core.serving.model_file import MODEL, content_id, file_id, read_model, write_model
from recsys_core.text.service import Trouble


@pytest.fixture
def live(tmp_path, exported):
    path, log = shutil.copy(exported(), tmp_path / "live.safetensors"), []
    follower = Follower(path, None, log.append)

    def settled():
        for _ in range(4):
            follower.look()
        return follower.edition.id, [each.kind for each in follower.trouble]

    return SimpleNamespace(path=path, log=log, follower=follower, settled=settled)


def test_a_rename_a_copy_a_flipped_link_and_a_rollback_are_noticed(live, exported, tmp_path):
    first, second = exported(), exported("ease")
    live.path.rename(before := tmp_path / "before")
    shutil.copy(second, tmp_path / "next").rename(live.path)
    assert live.settled() == (file_id(second), [])
    os.utime(before, (1, 1))
    before.replace(live.path)
    assert live.settled() == (file_id(first), [])
    shutil.copyfile(second, live.path)
    assert live.settled() == (file_id(second), [])
    live.path.unlink()
    live.path.symlink_to("data/model")  # as in a Kubernetes volume
    for number, file in enumerate([first, second]):
        (folder := tmp_path / f"v{number}").mkdir()
        shutil.copy2(file, folder / "model")
        (tmp_path / "link").symlink_to(folder)
        (tmp_path / "link").replace(tmp_path / "data")
        assert live.settled() == (file_id(file), [])
    assert len(live.log) == 5


def test_the_same_bytes_are_not_loaded_again(live):
    edition = live.follower.edition
    live.path.write_bytes(live.path.read_bytes())
    assert live.settled() == (content_id(live.path.read_bytes()), [])
    assert live.follower.edition is edition and not live.log


def with_no_numbers(path):
    trained = read_model(path)
    trained.model.vectors.data.fill_(torch.nan)
    write_model(trained, path)


def with_a_flipped_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


FAULTS = {
    "half": (lambda path: os.truncate(path, path.stat().st_size // 2), Trouble.MODEL_UNUSABLE),
    "empty": (lambda path: os.truncate(path, 0), Trouble.MODEL_UNUSABLE),
    "bit": (with_a_flipped_bit, Trouble.MODEL_UNUSABLE),
    "table": (lambda path: path.write_text("user,item\na,b\n"), Trouble.MODEL_UNUSABLE),
    "missing": (lambda path: path.unlink(), Trouble.MODEL_UNREADABLE),
    "no numbers": (with_no_numbers, Trouble.NO_ANSWER),
    "clicks": (None, Trouble.OTHER_KIND),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_file_leaves_the_old_model_and_is_logged_once(live, exported, fault):
    spoil, trouble = FAULTS[fault]
    for then in exported(), exported("ease"):
        old = live.follower.edition
        live.log.clear()
        if spoil:
            spoil(live.path)
        else:
            shutil.copy(exported("logistic", "like", "clicks"), live.path)
        assert live.settled() == (old.id, [trouble]) and live.follower.edition is old
        (line,) = live.log
        assert f"{old.id} goes on serving" in line
        assert live.path.parent.name not in str(live.follower.trouble[0])
        shutil.copy(then, live.path)
        assert live.settled() == (file_id(then), []) and "can be used again" in live.log[-1]


def test_a_file_that_is_still_growing_is_no_trouble(live, exported):
    content = exported("ease").read_bytes()
    for size in 0, 100, 5000, len(content):
        live.path.write_bytes(content[:size])
        live.follower.look()
        assert not live.follower.trouble
    assert live.settled() == (content_id(content), [])


def test_a_model_is_read_from_its_bytes_whatever_becomes_of_the_file(exported, tmp_path):
    assert read_model(tmp_path / "gone", exported("ease").read_bytes()).key == "ease"


def test_the_files_of_earlier_releases_pass_the_trial_requests():
    tests = Path(__file__).parents[1]
    files = [file for file in tests.glob("**/samples/**/*.safetensors") if MODEL.recognises(file)]
    assert files
    for file in files:
        assert Follower(file, None, print).edition.id == file_id(file)


@pytest.mark.parametrize("key", ["mf", "popular", "item-knn", "reranker"])
def test_a_replaced_model_is_let_go(live, exported, key):
    shutil.copy(exported(key), live.path)
    live.settled()
    old = weakref.ref(live.follower.edition.trained.model)
    shutil.copy(exported("ease"), live.path)
    live.settled()
    assert old() is None


def test_under_load_every_answer_is_wholly_of_one_model(service, exported):
    files, asked, over = (
        [exported("ease"), exported()],
        {"users": ["u1", "u2"] * 5},
        threading.Event(),
    )
    expected = {}
    for file in files:
        service.swap(file)
        expected[file_id(file)] = service.post("/recommend", **asked).json

    def keep_asking():
        replies = []
        while not over.is_set():
            replies.append(service.post("/recommend", **asked))
        return replies

    with ThreadPoolExecutor(2) as pool:
        callers = [pool.submit(keep_asking) for _ in range(2)]
        try:
            for file in files:
                service.swap(file)
                service.model.write_bytes(file.read_bytes()[:-50])
                service.wait_for(lambda: service.health["trouble"])
                reply = service.get("/health")
                assert (reply.status, reply.json["status"]) == (200, "stale")
                assert reply.json["model"] == file_id(file) and "cut short" in service.log
        finally:
            over.set()
    replies = [reply for caller in callers for reply in caller.result()]
    assert all(r.status == 200 and r.json == expected[r.json["model"]] for r in replies)
    assert {reply.json["model"] for reply in replies} == {*expected}
