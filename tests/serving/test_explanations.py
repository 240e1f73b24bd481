import pytest
from scipy.special import expit

from recsys_core.errors import InputError

GENRE = {"features": ("item.genre",)}


@pytest.mark.parametrize(
    ("key", "chosen", "kinds"),
    [
        ("bias", {}, {"start", "bias"}),
        ("mf", {}, {"start", "bias", "pair"}),
        ("bayes-fm", {}, {"start", "bias", "pair"}),
        ("fm", GENRE, {"start", "bias", "pair"}),
        ("nfm", {"layers": ()}, {"start", "bias", "pair"}),
        ("nfm", {}, {"start", "bias", "layers"}),
        ("deepfm", {}, {"start", "bias", "pair", "layers"}),
        ("lightgbm", GENRE, {"start", "bias", "pair"}),
    ],
)
@pytest.mark.parametrize("user", [196, "nobody"])
def test_terms_add_up_to_the_predicted_rating(trained, key, chosen, kinds, user):
    model = trained(key, **chosen).model
    why = model.explain(user, 502)
    assert why.kind == "terms"
    assert why.table["value"].sum() == pytest.approx(why.score, abs=1e-5)
    assert why.score == model.predict(user, 502)["score"][0]
    assert user == "nobody" or set(why.table["kind"]) - {"limit"} == kinds


def test_terms_have_readable_names(trained):
    table = trained("fm", **GENRE).model.explain(196, 502).table.set_index("term")
    assert {"User 196", "Horror 502", "genre: Horror", "User 196 × Horror 502"} < set(table.index)
    assert table["value"]["User 196 × genre: Horror"] > 0


def test_clipping_is_a_term_of_its_own(trained, monkeypatch):
    model = trained("mf").model
    monkeypatch.setattr(model._trained.model.offset, "data", model._trained.model.offset + 9)
    table = model.explain(196, 502).table
    assert table["kind"].iloc[-1] == "limit" and table["value"].sum() == pytest.approx(5)


def test_terms_of_a_like_add_up_to_its_log_odds(trained):
    why = trained("mf", "like").model.explain(196, 502)
    assert "log-odds" in why.text
    assert expit(why.table["value"].sum()) == pytest.approx(why.score, abs=1e-5)


@pytest.mark.parametrize("key", ["gmf", "neumf", "two-tower", "ease"])
def test_other_models_show_near_items_from_the_history(trained, key):
    run = trained(key)
    why, catalogue = run.model.explain(196, 502), run.split.catalogue
    had = run.split.history.seen[[catalogue.user_codes["196"]]].indices
    assert why.kind == "neighbours" and "history" in why.text
    assert set(why.table["item"]) <= {catalogue.item_ids[item] for item in had} - {"502"}
    assert why.table["title"][0].startswith("Horror")
    assert run.model.explain("nobody", 502).table.empty


def test_popularity_has_only_its_count(trained):
    why = trained("popular").model.explain(196, 502)
    assert why.table.empty and f"{why.score:.0f}" in why.text


def test_an_unknown_item_is_refused(trained):
    with pytest.raises(InputError, match="no item '7'"):
        trained("mf").model.explain(196, 7)
