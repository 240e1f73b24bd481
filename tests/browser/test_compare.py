from playwright.sync_api import expect

from recsys_core.store.store import Store
from tests.driving import button, chart, choose, go_to, press, settle, wait_for, wait_until_idle
from tests.faults.commands import finish, start

ENDLESS = "epochs=10000&patience=0&batch_size=32"


def epochs_drawn(page):
    count = "element => Math.max(0, ...(element.data ?? []).map(trace => trace.x.at(-1)))"
    return chart(page, "score").evaluate(count)


def grows(page):
    before = epochs_drawn(page)
    return wait_for(lambda: epochs_drawn(page) > before)


def step_knob(page, name):
    page.get_by_role("slider", name=name).press("ArrowRight")
    settle(page)


def test_a_first_visit_trains_the_default_comparison_by_itself(visit):
    page = visit()
    wait_until_idle(page, finished=5)
    expect(page.locator(".verdict")).to_contain_text("movielens-small")
    expect(page.locator(".verdict")).to_contain_text("leads")
    expect(page.get_by_text("GroupLens")).to_be_visible()
    for part in button(page, "Train"), chart(page, "loss"):
        expect(part).to_be_in_viewport(ratio=1)

    page.get_by_text("Present", exact=True).click()
    press(page, "Replay the race")
    expect(page.locator(".verdict")).to_contain_text("REPLAY")
    expect(page.get_by_role("slider")).to_have_count(0)

    go_to(page, "Explore")
    page.get_by_role("radio", name="Try it yourself").click()
    for title in ("Toy Story (1995)", "Lion King, The (1994)", "Finding Nemo (2003)"):
        choose(page, "What do you like?", title)
    expect(page.locator(".list").first).to_contain_text("Monsters, Inc.")


def test_curves_grow_keep_their_zoom_and_survive_a_reload(visit):
    page = visit(f"/?data=toy&models=mlp,gmf&{ENDLESS}")
    grows(page)
    page.get_by_role("button", name="Stop").last.click()
    expect(page.locator("tr[data-status=stopped]")).to_have_count(1)
    step_knob(page, "Factors")
    page.wait_for_url("**factors=1**")

    scores = chart(page, "score")
    box = scores.bounding_box()
    page.mouse.move(box["x"] + 150, box["y"] + 80)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 200, steps=4)
    page.mouse.up()
    scores.locator(".legendtoggle").last.click()
    state = "e => [e.layout.xaxis.autorange, e.layout.xaxis.range, e.data.at(-1).visible]"
    wait_for(lambda: scores.evaluate(state)[2] == "legendonly")
    zoomed = scores.evaluate(state)
    assert zoomed[0] is False
    grows(page)
    assert scores.evaluate(state) == zoomed

    before = epochs_drawn(page)
    page.reload()
    wait_for(lambda: epochs_drawn(page) > before)
    press(page, "Train")
    expect(page.locator(".leaderboard .name", has_text="1 factor,")).to_have_count(2)
    press(page, "Clear")
    expect(page.locator(".verdict")).to_contain_text("Nothing has been trained")


def test_training_as_i_move_cancels_the_run_that_it_replaces(visit, server):
    page = visit(f"/?data=toy&models=mlp&live=on&{ENDLESS}")
    grows(page)
    step_knob(page, "Bucket size")
    expect(page.locator(".leaderboard .name")).to_have_count(1)
    expect(page.locator(".leaderboard .name")).to_contain_text("10 buckets")
    expect(page.get_by_text("of items collide")).to_be_visible()
    assert Store(server.home).all_runs()[1].status == "stopped"
    press(page, "Clear")


def test_a_sweep_fills_live_survives_a_reload_and_opens_in_compare(visit):
    page = visit("/sweep?data=shop&sweep_models=mlp&values=4,8&epochs=4&patience=0")
    press(page, "Start")
    filled = chart(page, "grid-mlp").locator(".heatmap-label text", has_text="0.")
    expect(filled.first).to_be_visible()
    page.reload()
    expect(filled).to_have_count(4)
    expect(page.get_by_text("4 of 4 runs finished")).to_be_visible()
    settle(page)
    filled.first.click(force=True)
    expect(page.locator(".leaderboard .name").first).to_contain_text("buckets")
    go_to(page, "Sweep")
    expect(page.get_by_text("4 of 4 runs finished")).to_be_visible()


def test_a_lesson_runs_from_its_page_while_the_command_shares_the_store(visit, server):
    page = visit("/learn?lesson=overfitting")
    command = start(server.home, "learn overfitting --json --workers 1")
    press(page, "Run the experiment")
    expect(page.locator(".verdict")).to_contain_text("After 25 epochs")
    expect(page.locator(".verdict")).to_contain_text(finish(command)["text"])
    press(page, "Continue in Compare")
    expect(page.locator(".leaderboard .name", has_text="25 epochs")).to_have_count(4)
