"""A result as a notebook shows it. tests/test_notebooks.py has what needs a kernel."""

import json
import re
from html import unescape

import plotly.graph_objects as go
import pytest

import recsys_core as rc
from recsys_core.charts.colours import model_colour
from recsys_core.files import remove
from tests.clicks.tables import clicks
from tests.conftest import small_shop
from tests.driving import chromium, open_page
from tests.test_docs import code_in


def charts(page):
    found = re.search("data-charts='([^']*)'", page)
    return json.loads(found[1]) if found else []


def lines(chart):
    return [line for panel in chart["panels"] for line in panel["lines"]]


def test_a_result_shows_its_verdict_and_table_even_without_its_script():
    result = rc.compare(small_shop(), ["mf", "nfm"], epochs=3, seeds=2)
    page = re.sub("(?s)<script>.*</script>", "", result._repr_html_())
    assert result.verdict.text in unescape(page) and "once this notebook is trusted" in page
    for _, seeds in result.table.groupby("model"):
        assert f"{seeds['test_rmse'].mean():.4f}" in page
    assert not re.search("<script|<style|<svg|<link|http", page)
    scores, losses, _ = charts(page)
    assert "Baseline" in str(scores) and "Baseline" in str(losses)
    for chart in scores, losses:
        assert {model_colour("mf"), model_colour("nfm")} <= {n["colour"] for n in lines(chart)}


def test_a_curve_passes_through_its_points():
    result = rc.compare(small_shop(), ["mf"], epochs=4, patience=9)
    (line,) = lines(charts(result._repr_html_())[0])
    drawn = [y for _, y in line["phases"][0]["points"]]
    assert drawn == pytest.approx(result.curves["rmse"].dropna().tolist(), abs=1e-5)


def test_a_name_stays_text(store):
    (run,) = rc.compare(small_shop(), ["mf"], epochs=2).table["id"]
    store.annotate(run, name := "<i>\"$x$'\x07</i>")
    result = rc.compare(small_shop(), ["mf"], epochs=2)
    page = result._repr_html_()
    assert "<i>" not in page and "&lt;i&gt;" in page and "mathjax_ignore" in page
    assert lines(charts(page)[0])[0]["name"] == name
    assert all(trace.name.startswith("&lt;i&gt;") for trace in result.plot().data)


@pytest.mark.slow
def test_a_browser_draws_the_curves_of_each_result(tmp_path):
    output = rc.compare(small_shop(), ["mf", "nfm"], epochs=2)._repr_html_()
    (tmp_path / "two.html").write_text(f"<meta charset=utf-8>{output}{output}", "utf-8")
    with chromium() as browser:
        page = open_page(browser, (tmp_path / "two.html").as_uri())
        assert page.locator(".curves .line[data-label^=NFM]").count() == 6
        assert not page.get_by_text("once this notebook is trusted").first.is_visible()
        assert page.faults == []


def test_a_result_with_no_curves_says_why():
    result = rc.compare(small_shop(), ["nfm"], optimizer="sgd", learning_rate=1000)
    assert result.table["flags"][0] in unescape(result._repr_html_())
    assert charts(result._repr_html_()) == []
    with pytest.raises(rc.InputError, match="no rmse curve"):
        result.plot()


def test_solved_models_have_a_validation_loss_and_none_of_training():
    result = rc.compare(small_shop(), ["popular", "ease"], task="ranking")
    scores, losses = charts(result._repr_html_())
    assert all("EASE" in [line["name"] for line in lines(chart)] for chart in (scores, losses))
    assert [note.text for note in result.plot("loss").layout.annotations] == ["Validation loss"]
    with pytest.raises(rc.InputError, match="no loss_version curve"):
        result.plot("loss_version")


def test_a_click_table_is_shown_even_after_its_data_has_gone(home):
    result = rc.compare(rc.load(clicks(600), label_column="label"), ["fm"], epochs=2)
    remove(home / "datasets")
    assert len(charts(result._repr_html_())) == 3


def test_plot_gives_the_recorded_points():
    result = rc.compare(small_shop(), ["mf", "ials"], task="ranking", epochs=2)
    for figure, x, y in [
        (result.plot(), "epoch", "ndcg@10"),
        (result.plot("recall@10", x="seconds"), "seconds", "recall@10"),
    ]:
        assert isinstance(figure, go.Figure)
        lines = {trace.name: trace for trace in figure.data if trace.showlegend}
        assert set(lines) == set(result.table["label"])
        for label, points in result.curves.dropna(subset=y).groupby("label"):
            assert lines[label].x == pytest.approx(points[x].tolist(), abs=1e-5)
            assert lines[label].y == pytest.approx(points[y].tolist(), abs=1e-5)
    losses = result.plot("loss")
    titles = [note.text.partition(":")[0] for note in losses.layout.annotations]
    assert titles == ["Validation loss", "Training", "Training"]
    assert len({trace.yaxis for trace in losses.data}) == 3
    with pytest.raises(rc.InputError, match="epoch, seconds"):
        result.plot(x="steps")


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(
        "".join(code_in("docs/reference/notebooks.md", "python")).replace('"shop"', '"shop:4000"'),
        {},
    )
    assert "Validation loss" in (tmp_path / "loss.html").read_text("utf-8")
