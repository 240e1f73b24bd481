from tests.clicks.tables import clicks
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
