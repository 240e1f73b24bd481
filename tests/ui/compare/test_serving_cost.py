import re

from recsys_core.experiments.serving_cost import ServingCosts
from tests.ui.test_pages import link, text_of, trained, visit  # noqa: F401


def test_serving_cost_is_measured_at_a_press_and_never_by_a_redraw(visit, trained, monkeypatch):  # noqa: F811
    runs, pressed, measured = trained("mf"), {}, []
    measure = ServingCosts.measure
    monkeypatch.setattr(ServingCosts, "measure", lambda b: measured.append(b) or measure(b))
    # AppTest cannot press a component's button.
    monkeypatch.setattr("recsys_core.ui.components.pressed_in", lambda key: pressed.pop(key, None))
    app = visit("compare", data=runs[0].plan.dataset, live="off")
    assert "Measure serving cost" in text_of(app) and "One list" not in text_of(app)
    pressed["board"] = "measure"
    shown = text_of(app.run())
    assert len(re.findall(r"\d ms</td>", shown)) == len(re.findall(r"\d kB</td>", shown)) == 2
    assert "Measure again" in shown and "One list: the median time" in shown
    assert re.findall(r"[\d.]+ ms", text_of(app.run())) == re.findall(r"[\d.]+ ms", shown)
    pressed["board"] = "hide-costs"
    assert "One list" not in text_of(app.run())
    assert len(measured) == 1
