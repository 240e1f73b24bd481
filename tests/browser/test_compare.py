import random
import re
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import recsys_core as rc
from recsys_core.store.store import Store
from tests.driving import (
    chart,
    go_to,
    press,
    set_knob,
    settle,
    wait_for,
    wait_until_idle,
)
from tests.faults.commands import finish, start

pytestmark = pytest.mark.slow
ENDLESS = "epochs=10000&patience=0&batch_size=32"
QUICK = "/?data=toy&models=mf,gmf&epochs=3"
PHONE = {"width": 390, "height": 844}


def epochs_drawn(page):
    ends = "e => (e.plots?.[0].panel.lines ?? []).map(line => line.phases.at(-1).points.at(-1)[0])"
    return max(chart(page, "score").evaluate(ends), default=0)


def grows(page):
    before = epochs_drawn(page)
    return wait_for(lambda: epochs_drawn(page) > before)


def step_knob(page, name, key="ArrowRight"):
    page.get_by_role("slider", name=name).press(key)


def curves(page, key="score"):
    """Each run's label and colour."""
    read = "lines => lines.map(line => [line.dataset.label, line.getAttribute('color')])"
    return set(map(tuple, chart(page, key).locator(".line").evaluate_all(read)))


def link_of(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def move(page, name, value, finished=4):
    set_knob(page, name, value)
    page.wait_for_url(re.compile(f"[?&]{name}={value}(&|$)"))
    expect(page.locator(".change b")).to_contain_text(f"→ {value}")
    # The sentence is drawn first, so the leaderboard may still be that of the move before.
    expect(page.locator(".change")).not_to_contain_text("is training", timeout=60_000)
    wait_until_idle(page, finished)


def test_after_twenty_moves_there_are_two_curves_a_model_and_the_sentence_is_true(visit, server):
    data = rc.load("shop:6000")
    page = visit(f"/?data={Store(server.home).datasets.add(data).key}&models=mf,gmf&epochs=6")
    press(page, "Train")
    wait_until_idle(page, finished=2)
    lots, knobs = random.Random(0), ["Factors", "Learning rate", "Bucket size"]
    for _ in range(18):  # at a hand's pace, which leaves some runs unfinished
        step_knob(page, lots.choice(knobs), lots.choice(["ArrowLeft", "ArrowRight"]))
        page.wait_for_timeout(lots.choice([0, 100, 700]))
    # The last position that finished may have had any bucket size, so this need not be a change.
    set_knob(page, "bucket_size", 300)
    page.wait_for_url(re.compile("[?&]bucket_size=300(&|$)"))
    settle(page)
    wait_until_idle(page, finished=4)
    move(page, "bucket_size", 10)

    wait_for(lambda: len(curves(page)) == len(curves(page, "loss")) == 4)
    names = chart(page, "score").locator(".name").all_text_contents()
    assert {"MF now", "MF before", "GMF now", "GMF before"} <= set(names)
    link, valid = link_of(page), rc.split(data).valid
    sentence = page.locator(".change").inner_text()
    settings = {name: link[name] for name in ("factors", "learning_rate", "epochs") if name in link}
    sides = [rc.compare(data, "mf,gmf", bucket_size=size, **settings) for size in (300, 10)]
    assert "Bucket size 300 → 10:" in sentence
    for model in "mf", "gmf":
        scores = (side[model].predict(valid["user"], valid["item"])["score"] for side in sides)
        was, now = (np.sqrt(np.mean((each - valid["rating"]) ** 2)) for each in scores)
        assert re.search(rf"\b{model.upper()}\D+{was:.3f}\D+{now:.3f} stars", sentence)


def test_a_link_shows_another_browser_the_same_runs_metric_colours_and_verdict(visit):
    page = visit(f"{QUICK}&seed=1")
    wait_until_idle(page, finished=2)
    for factors in 2, 4, 8, 16:
        move(page, "factors", factors)
    page.get_by_text("History", exact=True).click()
    page.locator(".history tr", has_text="Factors 2,").get_by_role("button", name="Pin").click()
    page.get_by_role("radio", name="MAE").click()
    wait_until_idle(page, finished=6)

    other = visit(page.url)
    wait_until_idle(other, finished=6)
    assert wait_for(lambda: len(curves(other)) == 6) and curves(other) == curves(page)
    for part in ".change", ".st-key-verdict .verdict", ".st-key-board table", ".one-user":
        assert other.locator(part).inner_text() == page.locator(part).inner_text()
    expect(chart(other, "score")).to_contain_text("MAE on validation")
    expect(chart(other, "score")).to_contain_text("Replay of stored runs")

    page.locator(".history tr", has_text="Factors 4,").get_by_role("button", name="Restore").click()
    expect(page.locator(".change b")).to_have_text("Factors 16 → 4:")
    page.go_back()
    expect(page.locator(".change b")).to_have_text("Factors 8 → 16:")
    expect(page.get_by_role("textbox", name="Factors")).to_have_value("16")
    page.go_forward()
    expect(page.locator(".change b")).to_have_text("Factors 16 → 4:")


def test_draw_curve_fills_a_knobs_curve_and_a_refused_value_leaves_the_knob_alone(visit):
    page = visit(f"{QUICK}&seed=2&factors=8")
    wait_until_idle(page, finished=2)
    knob = page.locator("[data-knob=factors]")
    knob.get_by_role("button", name="Draw curve").click()
    expect(knob.locator(".curve circle")).to_have_count(18)
    expect(knob.get_by_role("button", name="Draw curve")).to_have_count(0)
    typed = knob.get_by_role("textbox")
    for text in "lots", "24":
        typed.fill(text)
        typed.press("Enter")
        if text == "lots":
            expect(page.get_by_text("factors must be a whole number")).to_be_visible()
            expect(typed).to_have_value("8")
    expect(page.locator(".change b")).to_have_text("Factors 8 → 24:")


def test_presenting_keeps_the_metric_the_knobs_and_every_model(visit):
    page = visit("/?data=toy&task=ranking&models=mf,two-tower,ease&epochs=2")
    wait_until_idle(page, finished=3)
    page.get_by_role("radio", name="Recall@10").click()
    page.locator("[data-testid=stMain]").evaluate("main => main.scrollTo(0, 40)")
    press(page, "Present")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    assert page.locator("[data-testid=stMain]").evaluate("main => main.scrollTop") == 0
    expect(chart(page, "loss")).to_contain_text("EASE")
    assert len(curves(page, "loss")) == 3
    press(page, "Replay")
    expect(chart(page, "loss")).to_contain_text("Replay of stored runs")
    move(page, "factors", 2, finished=5)
    expect(chart(page, "score")).to_contain_text("Recall@10 on validation")
    press(page, "Report")
    with page.expect_download() as download:
        press(page, "Download report")
    assert "Recall@10 on validation" in download.value.path().read_text("utf-8")


@pytest.mark.parametrize("where", ["page", "report"])
def test_nothing_is_cut_off_on_a_phone(visit, tmp_path, where):
    page = visit("/?data=toy&models=bias,mf,fm,gmf,mlp,neumf,wide-deep&epochs=2", viewport=PHONE)
    wait_until_idle(page, finished=7)
    if where == "report":
        press(page, "Report")
        with page.expect_download() as download:
            press(page, "Download report")
        download.value.save_as(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
    else:
        page.get_by_text("How sure is that").click()
    gaps = page.locator(".js-plotly-plot", has_text="Difference from the baseline")
    expect(gaps.locator(".ytick")).to_have_count(7)
    beyond = """texts => texts.filter(text => {
      const [own, all] = [text, text.closest('svg')].map(each => each.getBoundingClientRect());
      return own.left < all.left - 1 || own.right > Math.min(all.right, innerWidth) + 1;
    }).map(text => text.textContent)"""
    assert page.locator(".infolayer text, .textpoint text, .curves text").evaluate_all(beyond) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator(".leaderboard td.left").first.bounding_box()["width"] > 200


def test_curves_grow_keep_their_zoom_and_survive_a_reload(visit):
    page = visit(f"/?data=toy&models=mlp,gmf&live=off&{ENDLESS}")
    grows(page)
    page.get_by_role("button", name="Stop").last.click()
    expect(page.locator("tr[data-status=stopped]")).to_have_count(1)

    scores = chart(page, "score")
    scores.scroll_into_view_if_needed()
    box = scores.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 80)
    page.mouse.down()
    page.mouse.move(box["x"] + 250, box["y"] + 200, steps=4)
    page.mouse.up()
    state = "e => [e.plots[0].left, e.plots[0].right].map(e.plots[0].x.back).map(Math.round)"
    zoomed = scores.evaluate(state)
    assert scores.evaluate("e => e.zoom[0].length") == 2
    grows(page)
    assert scores.evaluate(state) == zoomed
    scores.dblclick()
    assert scores.evaluate(state)[1] > zoomed[1]

    before = epochs_drawn(page)
    page.reload()
    wait_for(lambda: epochs_drawn(page) > before)
    page.get_by_role("button", name="Stop").first.click()
    expect(page.locator("tr[data-status=stopped]")).to_have_count(2)


def test_a_move_after_a_reload_cancels_the_run_that_it_replaces(visit, server):
    page = visit(f"/?data=toy&models=mlp&seed=3&{ENDLESS}")
    grows(page)
    page.reload()
    step_knob(page, "Bucket size", "Home")
    expect(page.locator(".leaderboard .name")).to_contain_text(["10 buckets"])
    expect(page.get_by_text("to a bucket")).to_be_visible()
    runs = [run for run in Store(server.home).all_runs() if run.plan.settings.get("seed") == 3]
    assert [run.active for run in runs] == [True, False]


def test_predictions_that_are_uploaded_join_the_leaderboard_and_the_link(visit, tmp_path):
    parts, path = rc.split("toy"), tmp_path / "production.csv"
    parts.test[["user", "item"]].assign(score=3).to_csv(path, index=False)
    page = visit(f"{QUICK}&seed=4")
    wait_until_idle(page, finished=2)
    page.get_by_text("Bring predictions").click()
    page.locator("input[type=file]").set_input_files(path)
    settle(page)
    press(page, "Add to the leaderboard")
    page.wait_for_url("**pinned=**")
    for each in page, visit(page.url):
        expect(each.locator("tr[data-role=pinned]")).to_contain_text("production")


def test_a_sweep_fills_live_survives_a_reload_and_opens_in_compare(visit):
    page = visit("/sweep?data=shop&sweep_models=mlp&values=4,8&epochs=4&patience=0")
    expect(chart(page, "grid-mlp").get_by_text("not started")).to_have_count(4)
    press(page, "Start")
    filled = chart(page, "grid-mlp").locator(".heatmap-label text", has_text="0.")
    expect(filled.first).to_be_visible()
    page.reload()
    expect(filled).to_have_count(4)
    expect(page.get_by_text("4 of 4 runs finished")).to_be_visible()
    settle(page)
    page.emulate_media(media="print")
    expect(
        page.locator(".st-key-cells td", has_text=filled.first.text_content()).first
    ).to_be_visible()
    expect(page.locator(".st-key-heat-maps")).to_have_css("display", "block")
    page.emulate_media(media="screen")
    filled.first.click(force=True)
    expect(page.locator(".leaderboard .name").first).to_contain_text("buckets")
    go_to(page, "Sweep")
    expect(page.get_by_text("4 of 4 runs finished")).to_be_visible()
    assert not {"factors", "bucket_size"} & link_of(page).keys()  # as the opened cell had set


def test_a_lesson_runs_from_its_page_while_the_command_shares_the_store(visit, server):
    page = visit("/learn?lesson=overfitting")
    command = start(server.home, "learn overfitting --json --workers 1")
    press(page, "Run the experiment")
    expect(page.locator(".verdict")).to_contain_text("from better to worse is overfitting")
    expect(page.locator(".verdict")).to_contain_text(finish(command)["text"])
    press(page, "Continue in Compare")
    expect(page.locator(".leaderboard .name", has_text="25 epochs")).to_have_count(4)


def test_back_undoes_opening_a_run_in_compare(visit):
    page = visit(f"{QUICK}&seed=6&factors=4")
    wait_until_idle(page, finished=2)
    move(page, "factors", 16)
    go_to(page, "Runs")
    row = page.locator(".runs tr", has_text="GMF, 4 factors").first
    row.get_by_role("checkbox").check()
    press(page, "Open in Compare")
    expect(page.get_by_role("textbox", name="Factors")).to_have_value("4")
    for _ in "Runs", "Compare":
        page.go_back()
        settle(page)
    expect(page.locator(".change b")).to_have_text("Factors 4 → 16:")
