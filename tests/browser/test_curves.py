"""Whatever races, and on any screen, each plot can be read and each name finds its line."""

import json
from dataclasses import replace
from itertools import combinations

import pytest
from playwright.sync_api import expect

import recsys_core as rc
from recsys_core.charts import curves
from recsys_core.charts.markup import asset
from recsys_core.charts.series import series_of
from tests.conftest import small_shop
from tests.driving import chart, press, settle, wait_until_idle

pytestmark = pytest.mark.slow
# One of each kind of loss, and of each form of scores.
FAMILIES = ["popular", "item-knn", "ials", "lightgcn", "sasrec", "two-tower", "mf", "nfm"]
FAMILIES += ["reranker", "content"]
SCREENS = [(1280, 720), (1024, 768), (390, 844)]
LEAST_WIDTH, LEAST_HEIGHT = 140, 120
FAULTS = """(element, [leastWidth, leastHeight]) => {
  const [faults, svg] = [[], element.children[1]];
  const box = svg.getBoundingClientRect();
  if (!element.plots.length) faults.push('no plot');
  const names = [...svg.querySelectorAll('.name')];
  for (const { left, right, top, bottom, panel, x, y } of element.plots) {
    if (right - left < leastWidth || bottom - top < leastHeight) faults.push(`${right - left} x ${bottom - top}`);
    if (!panel.lines.length) faults.push('empty');
    for (const line of panel.lines) {
      const [along, value] = line.phases.at(-1).points.at(-1);
      const end = { x: x(along), y: Math.min(Math.max(y(value), top), bottom) };
      const isAtEnd = (name) => {
        const [leader, own] = [name.querySelector('.leader')?.getPointAtLength(0), name.lastChild.getBBox()];
        const from = leader ?? { x: own.x - 8, y: own.y + own.height / 2 };
        return Math.hypot(from.x - end.x, from.y - end.y) < 5;
      };
      if (!names.some((name) => name.dataset.name === line.name && isAtEnd(name))) faults.push(`${line.name} is astray`);
    }
  }
  const texts = [...svg.querySelectorAll('text')].filter((text) => text.textContent);
  const boxes = texts.map((text) => text.getBoundingClientRect());
  boxes.forEach((own, n) => {
    if (own.left < box.left - 1 || own.right > box.right + 1 || own.top < box.top - 2 || own.bottom > box.bottom + 1) faults.push(`${texts[n].textContent} is cut off`);
    boxes.slice(0, n).forEach((other, m) => {
      const across = Math.min(own.right, other.right) - Math.max(own.left, other.left);
      const down = Math.min(own.bottom, other.bottom) - Math.max(own.top, other.top);
      if (across > 2 && down > 5) faults.push(`${texts[n].textContent} is on ${texts[m].textContent}`);
    });
  });
  return faults;
}"""  # noqa: E501


def race():
    return rc.compare(small_shop(), FAMILIES, task="ranking", split="time", epochs=3)._board


def faults_of(element):
    return element.evaluate(FAULTS, [LEAST_WIDTH, LEAST_HEIGHT])


def assert_readable_on_every_screen(page, charts):
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_timeout(600)  # the sidebar slides
        for element in charts:
            page.wait_for_function(
                "e => e.drawnIn.startsWith(`${e.offsetWidth} `)", arg=element.element_handle()
            )
            assert faults_of(element) == [], width


@pytest.fixture
def bare(visit):
    """A chart's element, on a page with nothing else."""
    page = visit("/_stcore/health")
    page.set_content(
        f"<style>{asset('curves.css')}</style><script>{asset('curves.js')}</script>"
        '<div class="curves" style="font-family: sans-serif; min-height: 270px"></div>'
    )
    return page.locator(".curves")


def draw(element, charts, width):
    """Returns the faults of all, and each height that a chart and its caption took."""
    script = f"""(element, [charts, width, least]) => JSON.parse(charts).map((chart) => {{
      element.style.width = `${{width}}px`;
      drawCurves(element, chart);
      return [({FAULTS})(element, least), element.offsetHeight, element.firstChild.offsetHeight];
    }})"""
    found = element.evaluate(script, [json.dumps(charts), width, [LEAST_WIDTH, LEAST_HEIGHT]])
    faults, heights, captions = zip(*found, strict=True)
    return [fault for own in faults for fault in own], set(heights), set(captions)


def test_every_line_up_of_families_can_be_read(bare):
    series = series_of([entry for entry in race().entries if entry.model in FAMILIES])
    levels = {"Baseline: Popularity": series[0].points[0]["valid_loss"]}
    line_ups = [own for count in range(len(series)) for own in combinations(series, count + 1)]
    shared = [curves.loss_curves(own, "epoch", levels) for own in line_ups]
    faults, heights, captions = draw(bare, shared, 300)
    assert faults == [] and heights == {270} and max(captions) < 24  # a title of one line
    every = [curves.training_curves(own, "seconds", validated=True) for own in line_ups]
    for width in 340, 940:
        assert draw(bare, every, width)[0] == []


def test_a_chart_grows_for_many_long_names(bare):
    (one,) = series_of(rc.compare(small_shop(), ["mf"], epochs=3)._board.entries)[-1:]
    many = [replace(one, name=f"MF, {n} factors, Wwwwwwwwwwwwwwwwwwwwww") for n in range(20)]
    assert draw(bare, [curves.loss_curves(many, "epoch")], 300)[0] == []


def test_labels_of_seconds_keep_apart_however_long_a_run_took(bare):
    (one,) = series_of(rc.compare(small_shop(), ["mf"], epochs=1)._board.entries)[-1:]
    ends = [digits * 10.0**power for digits in (1, 1.9, 4.2, 7) for power in range(-5, 6)]
    runs = [replace(one, points=[one.points[0] | {"seconds": s} for s in (0, end)]) for end in ends]
    for width in 300, 340, 940:
        assert draw(bare, [curves.loss_curves([run], "seconds") for run in runs], width)[0] == []


def test_a_line_that_ends_early_has_its_name_beside_it(bare):
    (one,) = series_of(rc.compare(small_shop(), ["mf"], epochs=1)._board.entries)[-1:]

    def level(name, value, epochs):
        points = [one.points[0] | {"epoch": n, "valid_loss": value} for n in (1, epochs)]
        return replace(one, name=name, points=points)

    lines = [level("Long", 1, 20), level("Short", 1.2, 5), level("High", 1.4, 20)]
    assert draw(bare, [curves.loss_curves(lines, "epoch")], 400)[0] == []
    assert bare.locator("[data-name=Short] .leader").count() == 0


@pytest.mark.parametrize("where", ["page", "present", "report"])
def test_all_families_at_once(visit, server, monkeypatch, tmp_path, where):
    monkeypatch.setenv("RECSYS_HOME", str(server.home))
    data = race().data
    link = f"/?data={data.key}&task=ranking&split=time&models={','.join(FAMILIES)}&epochs=3"
    page = visit(link)
    wait_until_idle(page, finished=len(FAMILIES))
    if where == "present":
        page = visit(f"{link}&present=on")
    charts = [chart(page, "loss"), chart(page, "score")]
    expect(charts[0].locator(".line")).to_have_count(len(FAMILIES))
    if where == "report":
        press(page, "Report")
        with page.expect_download() as download:
            press(page, "Download report")
        download.value.save_as(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        charts = page.locator(".curves").all()
        assert len(charts) == 3
    assert_readable_on_every_screen(page, charts)


def test_a_lessons_curves_can_be_told_apart(visit):
    page = visit("/learn?lesson=overfitting")
    press(page, "Run the experiment")
    expect(page.get_by_role("button", name="Continue in Compare")).to_be_visible()
    settle(page)
    colours = "lines => lines.map(line => line.getAttribute('color'))"
    found = chart(page, "lesson-score").locator(".line").evaluate_all(colours)
    assert len(set(found)) == len(found) > 2
    assert_readable_on_every_screen(page, [chart(page, "lesson-loss"), chart(page, "lesson-score")])
