"""Each benchmark prints its targets, and marks those that its figures miss."""

from benchmarks import clicks, large_log, loading, products, scale


def missed(report):
    return [line for line in report.splitlines() if "(missed)" in line]


def test_the_page():
    medians = {"neighbour_judged": 0.3, "other_first_point": 0.7, "stop_shown": 0.1}
    medians |= {"opening_race": 5, "other_judged": 4}
    for name, value in clicks.HEAVIEST:
        medians[f"{name}_{value}_first_point"] = 0.4
        medians[f"{name}_{value}_judged"] = 5 if value == 256 else 3
    moves = {name: {"median": median, "most": 9} for name, median in medians.items()}
    assert missed(clicks.report({"moves": moves})) == [
        "| Any other move has its first point | 0.7 s | 0.5 s (missed) |",
        "| A move to factors 256 is judged | 5 s | 4 s (missed) |",
    ]


def test_loading():
    figures = {"times_pandas": 9, "time_per_row_growth": 0.9, "memory_per_row_growth": 0.5}
    assert '"times_pandas": 9' in (report := loading.report(figures))
    assert missed(report) == ["| Time, over that of pandas.read_csv | 9x | 5x (missed) |"]


def test_twenty_million_rows():
    figures = {"training_growth": {"mf": 2.1, "nfm": 1.1}, "peak_bytes": 3e9, "stop_seconds": 0.5}
    assert missed(scale.report(figures)) == [
        "| Growth of the training time per row, mf | 2.1x | 1.5x (missed) |"
    ]


def test_a_large_log():
    figures = {
        "ours": {"knn lists": 4, "vector lists": 30},
        "implicit": {"knn fit": 2, "knn lists": 16, "vector lists": 20},
    }
    for model in "popular", "item-knn":
        for size, seconds in ("small", 2), ("large", 26), ("rare", 12):
            figures[f"{model}, {size}"] = {"seconds": seconds, "GB": 1.7}
    assert missed(large_log.report(figures)) == [
        "| vector lists, over implicit's | 1.5x | 1x (missed) |"
    ]


def test_matrix_products_have_targets_at_the_large_batch_alone():
    row = {"ours": 1, "products": 2, "share": 0.5, "two_cores": 1.3, "products_two_cores": 2}
    rows = [row | {"work": "MLP", "batch": batch} for batch in (256, 4096)]
    (line,) = missed(products.as_table(rows))
    assert line.endswith("| 40%, 1.5x (missed) |")
