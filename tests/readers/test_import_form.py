from tests.clicks.tables import clicks
from tests.readers.order_lines import LINES, WORTH
from tests.readers.samples import csv, ratings
from tests.ui.test_pages import link, visit  # noqa: F401


def test_the_form_offers_what_goes_with_the_label(visit):  # noqa: F811
    def pickers(frame, name):
        uploader = next(each for each in app.file_uploader if each.label.startswith("Interactions"))
        uploader.set_value((name, csv(frame).encode(), "text/csv")).run()
        assert not app.exception
        return {each.label for each in [*app.main.selectbox, *app.main.multiselect]}

    app = visit("data", data="toy")
    with_ids, with_label = {"User", "Item", "Context"}, {"Group", "Numeric columns"}
    shared = {"Click label", "Time", "Ignored columns"}
    every = with_ids | with_label | shared
    assert pickers(clicks(100), "clicks.csv") & every == with_label | shared
    assert {"Rows", "Fields", "Share of yeses"} <= {each.label for each in app.metric}
    assert pickers(ratings(), "ratings.csv") & every == with_ids | shared


def test_the_form_and_the_overview_show_what_a_purchase_is_worth(visit):  # noqa: F811
    def picker(label):
        return next(each for each in app.main.selectbox if each.label == label)

    def headings():
        return {name for each in app.dataframe for name in each.value.columns}

    app = visit("data", data="toy")
    uploader = next(each for each in app.file_uploader if each.label.startswith("Interactions"))
    uploader.set_value(("log.csv", csv(LINES.assign(Sales=WORTH)).encode(), "text/csv")).run()
    wanted = {"order_id → order id", "price → price", "quantity → quantity", "Sales → amount"}
    assert (picker("Price").value, picker("Quantity").value) == ("Sales", "quantity")
    assert wanted <= headings()
    picker("Price").set_value("none").run()
    assert picker("Price").value == "none" and "Sales" in headings()
    picker("Price").set_value(None).run()
    next(each for each in app.button if each.label == "Use this data").click().run()
    assert not app.exception and wanted <= headings() and "time → time" in headings()
