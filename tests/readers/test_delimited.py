import gzip
from csv import QUOTE_ALL, QUOTE_NONNUMERIC

import pandas as pd
import pytest

from recsys_core.readers import text_files
from recsys_core.readers.formats import delimited
from recsys_core.readers.loading import load
from tests.readers.samples import assert_holds, csv, ratings, refusal, warnings_of, with_titles

ROWS = ratings()
CLEAN = csv(ROWS)
HEADER, BODY = CLEAN.split("\n", 1)
R_HEADER, R_BODY = csv(ROWS, sep=" ", index=True, quoting=QUOTE_NONNUMERIC).split("\n", 1)

SAME_TABLE = {
    "semicolons and decimal commas": csv(ROWS, sep=";", decimal=","),
    "no header and decimal commas": csv(ROWS, sep=";", decimal=",", header=False),
    "quoted decimal commas": csv(ROWS, decimal=","),
    "double colons": BODY.replace(",", "::"),
    "spaces": BODY.replace(",", " "),
    "spaces and decimal commas": csv(ROWS, sep=" ", decimal=","),
    "aligned columns": ROWS.to_string(index=False),
    "a space after each comma": CLEAN.replace(",", ", "),
    "a comma after each line": CLEAN.replace("\n", ",\n"),
    "everything quoted": csv(ROWS, quoting=QUOTE_ALL),
    "a padded title": "Ratings export,,,\n,,,\n" + CLEAN + ",,,\n",
    "a title with commas": "Ratings, by user, for 2024, all shops, final\n\n" + CLEAN,
    "Excel's hint": "sep=;\n" + csv(ROWS, sep=";"),
    "a commented header": "# made on Monday\n# " + CLEAN,
    "totals and a note": CLEAN + "Total,60,170,\nAverage,4,2.8,\n\nExported by Ann, 2024\n",
    "a Markdown table": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in [HEADER, "---,---,---,---", *BODY.split()]
    ),
    "two exports joined": csv(ROWS[:20]) + "\ufeff" + csv(ROWS[20:]),
    "joined in another case": csv(ROWS[:20]) + csv(ROWS[20:]).upper(),
    "lists beside the ratings": csv(ROWS.assign(tags="a|b|c|d|e|f")),
    "lists under a name with their mark": csv(ROWS.assign(**{"tags (a|b)": "a|b|c|d|e|f"})),
    "a title that names roles": "Ratings, users; 2024\n" + csv(ROWS, sep=";"),
    "a long preamble": "# a note\n" * 70 + CLEAN,
    "pandas's index": csv(ROWS, index=True),
    "pandas's numbered columns": csv(ROWS, header=[0, 1, 2, 3]),
    "R's row names": R_HEADER.removeprefix('"" ') + "\n" + R_BODY,
    "ids as floats": csv(ROWS.astype({"user": float})),
    "ids guarded from Excel": csv(ROWS.assign(user='="' + ROWS["user"].astype(str) + '"')),
    "a blank header": csv(ROWS.assign(**{"": "x"})),
    "RecBole's header": "user_id:token,item_id:token,rating:float,timestamp:float\n" + BODY,
}


@pytest.mark.parametrize("saved", SAME_TABLE)
def test_a_table_reads_the_same_however_it_is_saved(save, saved):
    assert_holds(load(save(SAME_TABLE[saved])), ROWS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_accents_survive_each_encoding(save, encoding):
    rows = with_titles(ROWS)
    assert_holds(load(save(csv(rows).encode(encoding))), rows)


@pytest.mark.parametrize("encoding", ["cp932", "euc-jp"])
def test_japanese_names_give_the_roles(save, encoding):
    rows = ROWS.assign(item=[["緑茶", "ほうじ茶"][n % 2] + f"セット{n}" for n in ROWS["item"]])
    data = load(save(csv(rows, header=["ユーザーID", "商品名", "評価", "日時"]).encode(encoding)))
    assert_holds(data, rows)
    assert "was read as" in warnings_of(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_longer_than_the_sample_is_not_cut_within_a_letter(save, monkeypatch, encoding):
    rows = with_titles(ROWS).assign(user="éééééé" + ROWS["user"].astype(str))
    for size in (800, 804, 808):
        monkeypatch.setattr(text_files, "DETECTION_BYTES", size)
        assert_holds(load(save(csv(rows).encode(encoding))), rows)


def test_an_encoding_that_shows_late_is_asked_for(save, monkeypatch):
    monkeypatch.setattr(text_files, "DETECTION_BYTES", 400)
    path = save((CLEAN + "11,Amélie,4,1700000000\n").encode("cp1252"))
    error = refusal(path)
    assert error.option == "encoding" and "cp1252" in error.choices
    assert load(path, encoding="cp1252").catalogue.item_ids[-1] == "Amélie"


def test_gzip_is_read_and_a_cut_one_is_refused(save):
    packed = gzip.compress(CLEAN.encode())
    assert_holds(load(save(packed, "export.csv.gz")), ROWS)
    assert "cannot be read" in str(refusal(save(packed[:-30], "export.csv.gz")))


def test_a_long_file_reads_the_same_across_batches(save, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_PER_BATCH", 1)
    monkeypatch.setattr(text_files, "BLOCK_CHARACTERS", 10_000)
    rows = ratings(users=400, items=25)
    # Each batch has other names, too few for its own indices to count them all.
    names = "name " + (rows["user"] // 2).astype(str)
    data = load(save(csv(rows.assign(team=names)) + "Total,,,,\n"))
    assert_holds(data, rows)
    assert data.catalogue.features[0].values[-2:] == ["name 199", "name 200"]


def test_what_is_left_out_is_counted_with_examples(save):
    notes = load(save(CLEAN + HEADER + "\n3,Good, Bad,4,1700000000\nTotal,,170,\n")).to_dict()
    assert notes["dropped"] == {"malformed line": 1, "repeated header": 1, "below the table": 1}
    assert "Good" in notes["examples"]["malformed line"][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("place", "quote", "name"),
    [(0, "", "a.csv"), (30, "", "a.csv.gz"), (len(ROWS), "", "a.csv"), (30, '"', "a.csv")],
)
def test_a_row_with_a_huge_cell_is_counted(save, place, quote, name):
    lines = BODY.split()
    lines.insert(place, f"99,{quote}{'x' * 40_000_000}{quote},4,1700000000")
    content = "\n".join([HEADER, *lines]).encode()
    data = load(save(gzip.compress(content, 1) if name.endswith(".gz") else content, name))
    assert_holds(data, ROWS)
    assert data.to_dict()["dropped"] == {"row over 2 MB": 1}


def test_a_huge_cell_that_may_hold_rows_is_refused_with_the_limit(save):
    path = save(f'{CLEAN}99,"Up,4,1700000000\n{BODY * 2000}99,12",4,1700000000\n')
    assert "limit of 2 MB" in str(refusal(path))


@pytest.mark.parametrize("extra", ["", ",a,b,c,d"])
def test_rows_between_two_stray_quotation_marks_do_not_go_unsaid(save, extra):
    notes = ["fine"] * 20 + ['"so good', "fine", f'12"{extra}'] + ["fine"] * (len(ROWS) - 23)
    lines = map(",".join, zip(CLEAN.split(), ["review", *notes], strict=True))
    assert "may have joined rows" in warnings_of(load(save("\n".join(lines))))


def test_reviews_of_several_lines_are_not_taken_for_joined_rows(save):
    path = save(csv(ROWS.assign(review=["Good,\nand cheap", "a, b, c, d,\ne"] * 30)))
    assert "joined" not in warnings_of(load(path))


def test_rows_above_the_header_are_counted(save):
    data = load(save("Ratings\n98,1,4,1700000000\n99,2,3,1700000000\n" + CLEAN), header_row=4)
    assert data.to_dict()["dropped"] == {"above the table": 2}


def test_a_footer_is_no_interaction_where_there_are_no_ratings(save):
    pairs = ROWS[["user", "item"]]
    assert_holds(load(save(csv(pairs) + "Exported by Ann, 2024\n")), pairs)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "is empty"),
        ("\n \n,,\n", "a.csv", "is empty"),
        (HEADER, "a.csv", "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.png", "is an image"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "a.csv", "binary data"),
        (b"Rar!", "a.rar", "Unpack it first"),
        ("name\nAnn Lee\nBob Ray\nCy Young\n", "a.csv", "one column"),
        ("It was a dark night\nand the rain fell\nin torrents\n", "a.txt", "one column"),
        (csv(ROWS[["user", "rating"]]), "a.csv", "No item column"),
        (CLEAN + '3,"Good" day,4,1700000000\n', "a.csv", "stray quotation mark"),
        (CLEAN.replace("\n2,", '\n2,"', 1), "a.csv", "stray quotation mark"),
        (CLEAN + "item,user,rating,timestamp\n" + BODY, "a.csv", "a second table"),
        (CLEAN.replace(".5", ",5"), "a.csv", "more values than the table has columns"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_no_table_is_refused_with_the_cause(save, content, name, cause):
    assert cause in str(refusal(save(content, name)))


@pytest.mark.parametrize(("quoting", "cell"), [("none", '"Up" 2'), ("backslash", r'"\"Up\" 2"')])
def test_other_ways_of_quoting_are_asked_about(save, quoting, cell):
    path = save(f"user\titem\na\t{cell}\nb\tHeat\n")
    assert quoting in refusal(path).choices
    assert load(path, quoting=quoting).catalogue.item_ids == ['"Up" 2', "Heat"]


@pytest.mark.parametrize("rating", ["", "NA"])
def test_a_first_row_with_no_rating_is_neither_a_title_nor_a_header(save, rating):
    data = load(save(f"1,99,{rating},1700000000\n{BODY}"))
    assert data.to_dict()["dropped"] == {"no rating": 1}


def test_lists_are_not_taken_for_columns_where_no_header_tells(save):
    path = save(csv(ROWS.assign(tags="a|b|c|d|e|f"), header=False))
    assert_holds(load(path, rating_column="column 3"), ROWS)


def test_the_separator_and_the_header_row_can_be_given(save):
    path = save("who~what\nnot~this\nuser~item\na~x\nb~y\n")
    assert refusal(path).option == "separator"
    data = load(path, separator="~", header_row=3)
    assert_holds(data, pd.DataFrame({"user": ["a", "b"], "item": ["x", "y"]}))


@pytest.mark.parametrize(
    "option",
    [{"separator": '"'}, {"encoding": "klingon"}, {"encoding": "hex"}, {"header_row": 999}],
    ids=str,
)
def test_an_impossible_option_is_named(save, option):
    assert refusal(save(CLEAN), **option).option in option


WIDE_TITLES = [
    "Sales report,March,All shops,Final\n",
    "2024,March,export,v2\n",
    "Customer,All,Date,March\n",
    "Customer,All,Product,2024\n",
    "Sales report,March,All shops,Final\nMade by,Ann,on,2024-03-01\n",
]


@pytest.mark.parametrize("title", WIDE_TITLES)
def test_a_title_as_wide_as_the_table_is_not_the_header(save, title):
    data = load(save(title + CLEAN))
    assert_holds(data, ROWS)
    assert data.to_dict()["dropped"] == {"above the table": title.count("\n")}


@pytest.mark.parametrize("title", [WIDE_TITLES[0], WIDE_TITLES[1], WIDE_TITLES[-1]])
def test_unknown_names_are_found_under_such_a_title(save, title):
    path = save(f"{title}who,what,verdict,when\n{BODY}")
    assert refusal(path).choices == ["who", "what", "verdict", "when"]
    assert_holds(load(path, user_column="who", item_column="what", rating_column="verdict"), ROWS)


def test_where_nothing_tells_the_title_from_the_header_the_question_names_the_option(save):
    path = save("Report,March\nwho,what\nann,tea\nbob,tea\nann,jam\n")
    assert "header_row" in str(refusal(path))
    assert refusal(path, header_row=2).choices == ["who", "what"]


def item_file(separator, cells):
    cells = [*cells, *(f"Film {n}" for n in range(len(cells), 8))]
    lines = [f"{n}{separator}{cell}{separator}{1990 + n % 2}" for n, cell in enumerate(cells, 1)]
    return "\n".join([separator.join(["item", "title", "year"]), *lines, ""])


def titles_in_order(data):
    return [
        title
        for _, title in sorted(zip(data.catalogue.item_ids, data.catalogue.titles, strict=True))
    ]


@pytest.mark.parametrize("separator", ["\t", ",", "|"])
@pytest.mark.parametrize(
    "titles",
    [
        ['"Emma" and more', "Up", '"7 inch single', '"Heroes"'],
        ["Up", '"7 inch single'],
        ['"Untitled', "Up", 'Vinyl 12"'],
    ],
    ids=["text after a quote", "left open", "closed by another row"],
)
def test_an_item_table_that_never_quotes_keeps_its_titles(save, separator, titles):
    data = load(ROWS, items=save(item_file(separator, titles), "items.txt"))
    assert titles_in_order(data)[: len(titles)] == titles
    assert data.summary.notes.matched == {"items": 1} and "part of its text" in warnings_of(data)


@pytest.mark.parametrize("cell", ['"""Up"", too"', r'"\"Up\", too"'])
def test_an_item_table_that_quotes_is_unquoted(save, cell):
    assert titles_in_order(load(ROWS, items=save(item_file(",", [cell]))))[0] == '"Up", too'


def test_an_item_table_that_fits_no_way_of_quoting_says_how_to_mend_it(save):
    error = refusal(ROWS, items=save(item_file(",", ['"Up, too"', '"Emma" and more'])))
    assert error.option is None and "Emma" in str(error) and "double those inside" in str(error)
