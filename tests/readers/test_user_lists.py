import gzip
import json
import random

import pandas as pd
import pytest

from recsys_core.readers import text_files
from recsys_core.readers.layouts import user_lists
from recsys_core.readers.loading import load
from tests.readers.samples import FILMS, refusal, warnings_of


def lists(shortest=1, longest=14, users=40, items=60):
    draw = random.Random(0)
    return {
        str(user): [str(n) for n in draw.sample(range(items), draw.randint(shortest, longest))]
        for user in range(users)
    }


def written(own, between=" ", form="{} {}"):
    return "".join(form.format(user, between.join(items)) + "\n" for user, items in own.items())


def pairs(own):
    return [[user, item] for user, items in own.items() for item in items]


def rows_of(data):
    return data.to_frame()[["user", "item"]].values.tolist()


LISTS = lists()
SAME_LISTS = {
    "spaces": written(LISTS),
    "tabs": written(LISTS, "\t", "{}\t{}"),
    "padded commas": written(LISTS, ",", "{},{},,"),
    "a tab, then spaces": written(LISTS, " ", "{}\t{} "),
    "a colon": written(LISTS, ", ", "{}: {}"),
    "a header and brackets": "user_id,items\n" + written(LISTS, ", ", '{},"[{}]"'),
    "a comment": "# made on Monday\n" + written(LISTS).replace("\n", "\r\n").strip(),
    "a title": "Baskets of March\n\n" + written(LISTS),
}


@pytest.mark.parametrize("saved", SAME_LISTS)
def test_each_line_gives_its_items_in_order(save, saved):
    data = load(save(SAME_LISTS[saved], "train.txt"))
    assert rows_of(data) == pairs(LISTS)
    assert data.summary.has_order
    assert "a user, then their items" in warnings_of(data)


def test_a_late_line_may_be_longer_than_any_table_is_wide(save, monkeypatch):
    for module in text_files, user_lists:
        monkeypatch.setattr(module, "BLOCK_CHARACTERS", 5000)
    own = lists(users=300) | {"300": [str(n) for n in range(30_000)], "301": ["1"]}
    assert rows_of(load(save(gzip.compress(written(own).encode()), "a.txt.gz"))) == pairs(own)


def test_a_user_with_no_items_is_counted(save):
    assert load(save(written(LISTS) + "99\n")).to_dict()["dropped"] == {"no item": 1}


def test_held_out_files_have_the_layout_of_the_training_file(save):
    held = {name: save(written({user: [name] for user in LISTS}), name) for name in ("70", "71")}
    data = load(save(written(LISTS)), valid=held["70"], test=held["71"])
    assert data.coded["part"].tolist() == [0] * len(pairs(LISTS)) + [1] * 40 + [2] * 40


@pytest.mark.parametrize("own", [lists(2, 2), lists(8, 8), lists(1, 3)], ids=["2", "8", "1 to 3"])
def test_lists_that_could_be_a_table_are_asked_about(save, own):
    error = refusal(path := save(written(own)))
    assert error.option == "layout" and "lists" in error.choices
    assert rows_of(load(path, layout="lists")) == pairs(own)


def test_baskets_with_no_user_are_asked_about(save):
    assert refusal(save("\n".join(map(" ".join, LISTS.values())))).option == "layout"


def test_items_may_be_names(save):
    own = {user: [FILMS[int(n)] for n in items] for user, items in lists(1, 6, items=8).items()}
    path = save(pd.DataFrame({user: pd.Series(own[user]) for user in own}).T.to_csv(header=False))
    assert "lists" in refusal(path).choices
    assert rows_of(load(path, layout="lists")) == pairs(own)


@pytest.mark.parametrize(
    "form",
    [
        "{} {} {stars}",
        "{},{},{stars},17000000{stars}0",
        "{};{};{stars},5",
        "{}\t{}\t{stars}\t{words}",
    ],
)
def test_a_table_with_one_row_for_each_user_is_not_taken_for_lists(save, form):
    firsts = {user: items[:1] for user, items in sorted(LISTS.items())}
    lines = (
        form.format(*pair, stars=n % 4 + 1, words="so good " * (n % 5))
        for n, pair in enumerate(pairs(firsts))
    )
    assert rows_of(load(save("\n".join(lines)), rating_column="column 3")) == pairs(firsts)


def test_lists_in_other_formats(save, tmp_path):
    records = [json.dumps({"user": user, "items": items}) for user, items in LISTS.items()]
    wide = pd.DataFrame([pd.Series([user, *LISTS[user]]).astype(int) for user in LISTS])
    wide.to_excel(tmp_path / "lists.xlsx", header=False, index=False)
    for source in save("\n".join(records), "lists.jsonl"), wide:
        assert rows_of(load(source, layout="lists")) == pairs(LISTS)
    assert rows_of(load(tmp_path / "lists.xlsx", layout="lists")) == pairs(LISTS)


@pytest.mark.parametrize(("corner", "item"), [("", "{}"), ("", "f{}"), ("who", "Film {}")])
@pytest.mark.parametrize("user", ["{}", "Ann {}"])
def test_a_full_matrix_of_scores_is_not_taken_for_lists(save, corner, item, user):
    scores = lists(35, 35, items=40)
    frame = pd.DataFrame(scores.values(), [*map(user.format, scores)]).astype(int) + 1
    path = save(frame.rename(columns=item.format).to_csv(index_label=corner))
    assert len(load(path).coded) == 35 * 40
