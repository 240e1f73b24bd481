"""A result as a notebook shows it. tests/test_notebooks.py has what needs a kernel."""

import re
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import plotly.graph_objects as go
import pytest

import recsys_core as rc
from recsys_core.charts.colours import model_colour
from recsys_core.files import remove
from tests.clicks.tables import clicks
from tests.conftest import small_shop
from tests.test_docs import code_in


def images(page):
    found = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return [ElementTree.fromstring(b64decode(each)) for each in found]


def words(image):
    return " ".join(image.itertext())


def test_a_result_shows_its_verdict_table_and_curves_with_no_script_or_stylesheet():
    result = rc.compare(small_shop(), ["mf", "nfm"], epochs=3, seeds=2)
    page = result._repr_html_()
    assert result.verdict.text in unescape(page)
    for _, seeds in result.table.groupby("model"):
        assert f"{seeds['test_rmse'].mean():.4f}" in page
    assert not re.search("<script|<style|<svg|<link|http", re.sub('base64,[^"]*', "", page))
    scores, losses = images(page)
    assert "Baseline" in words(scores) and "Validation loss" in words(losses)
    for image in scores, losses:
        colours = {element.get("stroke") for element in image.iter()}
        assert {model_colour("mf"), model_colour("nfm")} <= colours


def test_a_curve_in_the_image_passes_through_its_points():
    result = rc.compare(small_shop(), ["mf"], epochs=4, patience=9)
    image = images(result._repr_html_())[0]
    (path,) = (each for each in image.iter() if each.get("stroke") == model_colour("mf"))
    heights = [float(point.split()[1]) for point in path.get("d")[1:].split("L")]
    marks = [(float(e.text), float(e.get("y"))) for e in image.iter() if e.get("x") == "60"]
    (low, bottom), (high, top) = marks[0], marks[-1]
    read = [low + (height - bottom) * (high - low) / (top - bottom) for height in heights]
    assert read == pytest.approx(result.curves["rmse"].dropna().tolist(), abs=(high - low) / 100)


def test_a_name_stays_text(store):
    (run,) = rc.compare(small_shop(), ["mf"], epochs=2).table["id"]
    store.annotate(run, '<i>"$x$\x07</i>')
    result = rc.compare(small_shop(), ["mf"], epochs=2)
    page = result._repr_html_()
    assert "<i>" not in page and "&lt;i&gt;" in page and "mathjax_ignore" in page
    assert '<i>"$x$ </i>' in words(images(page)[0])
    assert all(trace.name.startswith("&lt;i&gt;") for trace in result.plot().data)


def test_a_result_with_no_curves_says_why():
    result = rc.compare(small_shop(), ["nfm"], optimizer="sgd", learning_rate=1000)
    assert result.table["flags"][0] in unescape(result._repr_html_())
    assert images(result._repr_html_()) == []
    with pytest.raises(rc.InputError, match="no rmse curve"):
        result.plot()


def test_solved_models_have_no_loss_chart():
    result = rc.compare(small_shop(), ["popular", "ease"], task="ranking")
    (image,) = images(result._repr_html_())
    assert "EASE" in words(image)
    with pytest.raises(rc.InputError, match=r"no loss curve.*ndcg@10"):
        result.plot("loss")


def test_a_click_table_is_shown_even_after_its_data_has_gone(home):
    result = rc.compare(rc.load(clicks(600), label_column="label"), ["fm"], epochs=2)
    remove(home / "datasets")
    assert len(images(result._repr_html_())) == 2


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
    titles = [axis.title.text for axis in losses.select_yaxes()]
    assert sorted(titles) == ["Training loss", "Training loss", "Validation loss"]
    assert len({trace.yaxis for trace in losses.data}) == 3
    with pytest.raises(rc.InputError, match="epoch, seconds"):
        result.plot(x="steps")


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(code_in("docs/notebooks.md", "python")).replace('"shop"', '"shop:4000"'), {})
    assert "Validation loss" in (tmp_path / "loss.html").read_text("utf-8")
