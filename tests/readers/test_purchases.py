"""Prices, quantities, amounts and order ids: how they are found, and what values they give."""

import numpy as np
import pandas as pd
import pytest

from recsys_core.data.purchases import is_purchase, orders_of, values_of
from recsys_core.readers.loading import load
from recsys_core.text.reading import FeatureNote, PurchaseNote
from tests.clicks.tables import clicks
from tests.readers.order_lines import CORE, LINES, ORDER_TOTALS, WORTH, orders, said_of, values
from tests.readers.samples import chance_ratings, csv, refusal, warnings_of

BARE, WITH_IDS = LINES[CORE], LINES[["order_id", *CORE]]
PRODUCTS = LINES[["product", "price"]].drop_duplicates()


def assert_worth(data, wanted=WORTH):
    np.testing.assert_allclose(values(data), wanted, atol=1e-6)


@pytest.mark.parametrize(
    "names",
    [
        ("InvoiceNo", "UnitPrice", "Quantity"),
        ("ORDER ID", "PRICE", "QTY"),
        ("Order #", "Price Each", "Quantity Ordered"),
        ("transaction", "unit_price", "units"),
        ("basket", "sale_price", "count"),
        ("receipt_no", "Lineitem price", "Lineitem quantity"),
        ("Bestellnummer", "Einzelpreis", "Menge"),
        ("N° commande", "Prix unitaire HT", "Quantité"),
        ("id_pedido", "Precio", "Cantidad"),
        ("注文番号", "単価", "数量"),
    ],
)
def test_the_roles_are_found_by_name(names):
    data = load(
        LINES.rename(columns=dict(zip(("order_id", "price", "quantity"), names, strict=True)))
    )
    shown = data.to_dict()
    assert tuple(shown["columns"][role] for role in ("order id", "price", "quantity")) == names
    assert (shown["has_prices"], shown["has_order_ids"], shown["currency"]) == (True, True, "")
    assert FeatureNote.UNUSED_COLUMNS not in said_of(data)
    assert_worth(data)
    assert data.to_frame()["order_id"].tolist() == LINES["order_id"].tolist()


@pytest.mark.parametrize("name", ["Amount", "revenue", "Line Total", "Sales", "Umsatz", "金額"])
@pytest.mark.parametrize("beside", [[], ["quantity"], ["price"], ["price", "quantity"]])
def test_an_amount_is_never_multiplied(name, beside):
    paid = (WORTH * 0.9).round(2)
    rows = LINES[["order_id", *CORE, *beside]].assign(**{name: paid})
    for options in {}, {"price_column": name}:
        assert_worth(load(rows, **options), paid)


@pytest.mark.parametrize("name", ["price", "Wert"])
def test_a_price_that_follows_the_quantity_is_an_amount(name):
    data = load(LINES.drop(columns="price").assign(**{name: WORTH}), price_column=name)
    assert_worth(data)
    assert data.summary.notes.columns["amount"] == name
    assert PurchaseNote.PRICE_IS_AMOUNT in said_of(data)


def test_prices_that_move_are_still_told_from_amounts():
    prices = LINES["price"] * np.random.default_rng(0).choice([1, 0.8], len(LINES))
    worth = prices * LINES["quantity"]
    for cells in prices, worth:
        assert_worth(load(LINES.assign(price=cells)), worth)


@pytest.mark.parametrize("prices", [LINES["price"] / 100, (LINES["price"] * 100).round()])
def test_an_amount_may_be_the_quantity(prices):
    data = load(LINES.assign(price=prices).rename(columns={"quantity": "amount"}))
    assert_worth(data, prices * LINES["quantity"])
    assert PurchaseNote.AMOUNT_IS_QUANTITY in said_of(data)


@pytest.mark.parametrize("name", ["amount", "Sales"])
def test_a_count_is_never_taken_for_money(name):
    counted = WITH_IDS.assign(**{name: LINES["quantity"]})
    assert_worth(load(counted, items=PRODUCTS))
    whole = (LINES["price"] % 9).round() + 1
    assert_worth(load(counted.assign(sell_price=whole)), whole * LINES["quantity"])
    in_dozens = counted.assign(price=whole, **{name: 12 * LINES["quantity"]})
    assert_worth(load(in_dozens), whole * 12 * LINES["quantity"])
    alone = load(counted)
    assert values(alone) is None and PurchaseNote.AMOUNT_IS_QUANTITY in said_of(alone)


def test_small_whole_amounts_are_money_where_anything_says_so():
    whole = (LINES["price"] % 9).round() + 1
    paid = whole * LINES["quantity"]
    rows = WITH_IDS.assign(amount=paid)
    assert_worth(load(rows, price_column="amount"), paid)
    for more in (
        {"price": whole},
        {"quantity": 1},
        {"currency": "EUR"},
        {"amount": paid.map("${}".format)},
    ):
        assert_worth(load(rows.assign(**more)), paid)


@pytest.mark.parametrize("name", ["total_quantity", "Net quantity", "QtyShipped", "num_items"])
def test_other_names_for_the_quantity(name):
    assert_worth(load(LINES.rename(columns={"quantity": name}), rating_column="none"))


def test_a_price_from_the_item_table_stays_there():
    rows = load(LINES.drop(columns="price"), items=PRODUCTS).to_frame()
    assert "price" in rows.merge(PRODUCTS, left_on="item", right_on="product")


def test_a_blank_amount_falls_back_on_the_price():
    assert_worth(load(LINES.assign(amount=WORTH.mask(WORTH.index % 5 == 0))))


@pytest.mark.parametrize("name", ["order_total", "Total", "amount", "Wert"])
@pytest.mark.parametrize("once", [False, True])
@pytest.mark.parametrize("rows", [WITH_IDS, BARE])
def test_the_total_of_an_order_counts_once(name, once, rows):
    totals = ORDER_TOTALS.mask(LINES["order_id"].duplicated() & once)
    data = load(rows.assign(**{name: totals}), price_column=name if name == "Wert" else None)
    assert_worth(data, ORDER_TOTALS / LINES.groupby("order_id")["time"].transform("size"))
    assert PurchaseNote.ORDER_TOTAL in said_of(data)


@pytest.mark.parametrize(
    "other",
    [
        {"total": ORDER_TOTALS},
        {"total_spend": WORTH.groupby(LINES["customer"]).transform("sum")},
        {"sales": WORTH.groupby(LINES["product"]).transform("sum")},
    ],
)
def test_a_sum_over_many_lines_gives_way_to_the_price(other):
    data = load(LINES.assign(**other))
    assert_worth(data)
    assert PurchaseNote.NOT_OF_LINE in said_of(data)


def test_lines_that_cost_the_same_are_no_total():
    assert_worth(load(WITH_IDS.assign(total=9.99)), 9.99)
    by_order = LINES["order_id"].str[-1].astype(int) % 2  # two shelves, with a price each
    rows = WITH_IDS.assign(product=LINES["product"] + by_order.astype(str), total=5 + by_order)
    assert_worth(load(rows), 5 + by_order)


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        (LINES.assign(currency=np.resize(["EUR", "USD"], len(LINES))), "'currency' has several"),
        (LINES.assign(price=np.resize(["£2.50", "$3.50"], len(LINES))), "currencies ($, £)"),
        (LINES.assign(price=0), "No purchase has a 'price' above 0"),
        (LINES.assign(price=np.resize(["1,459", "2"], len(LINES))), "decimal mark of 'price'"),
        (LINES.assign(quantity=np.resize(["1,459", "2"], len(LINES))), "mark of 'quantity'"),
        (LINES.assign(price=np.resize(["low", "high"], len(LINES))), "'price' holds 'low'"),
        (LINES.assign(price=None), "'price' is blank"),
        (LINES.assign(net_price=1.5), "Any of 'price', 'net_price' could be the price"),
        (LINES.assign(units_sold=3), "The quantity is not settled"),
        (BARE.assign(spend=WORTH.groupby(LINES["customer"]).transform("sum")), "customer's total"),
        (BARE.drop(columns="time").assign(order_total=ORDER_TOTALS), "no id or time"),
        (LINES.assign(event=np.resize(["view", "cart"], len(LINES))), "No kind of event (view, c"),
    ],
)
def test_where_values_would_be_wrong_there_are_none_and_the_cause_is_named(rows, why):
    data = load(rows)
    assert values(data) is None and not data.summary.has_prices and len(data.coded) == len(rows)
    assert why in warnings_of(data)
    assert not data.summary.notes.columns.keys() & {"price", "amount", "currency"}


@pytest.mark.parametrize(
    ("rows", "currency"),
    [
        (LINES.assign(price=LINES["price"].map("£{:,.2f}".format)), "£"),
        (LINES.rename(columns={"price": "Price (EUR)"}), "EUR"),
        (LINES.assign(Currency=np.resize(["usd", "USD", None], len(LINES))), "USD"),
        (LINES.assign(price=LINES["price"].map("${}".format), currency="CAD"), "$"),
        (LINES.rename(columns={"price": "price_usd"}).assign(currency=LINES["customer"]), "USD"),
        (LINES.rename(columns={"price": "price (cents)"}).assign(currency="USD"), ""),
        (LINES.assign(currency=978), ""),
        (LINES.assign(currency=None, country="United Kingdom"), ""),
    ],
)
def test_the_currency_is_only_what_the_data_says(rows, currency):
    data = load(rows)
    assert data.summary.currency == currency
    assert_worth(data)


def test_a_converted_price_serves_beside_several_currencies():
    rows = LINES.assign(
        currency=np.resize(["EUR", "USD"], len(LINES)), price_eur=LINES["price"] * 2
    )
    data = load(rows, price_column="price_eur")
    assert_worth(data, WORTH * 2)
    assert data.summary.currency == "EUR"


def test_a_german_export_is_read(tmp_path):
    prices = LINES["price"].map("{:,.2f} €".format).str.translate(str.maketrans(",.", ".,"))
    (tmp_path / "a.csv").write_text(csv(LINES.assign(price=prices), sep=";"), "utf-8")
    data = load(tmp_path / "a.csv")
    assert_worth(data)
    assert data.summary.currency == "€"


def test_bad_prices_are_counted_and_their_rows_stay():
    rows = LINES.astype({"price": object, "quantity": object})
    rows.loc[:4, "price"] = ["", "call us", "0", "-2.50", "(3.00)"]
    rows.loc[5:7, "quantity"] = ["", "0", "-2"]
    data = load(rows.astype({"price": str, "quantity": str}), returns="keep")
    assert_worth(data, [0, 0, 0, 0, 0, LINES["price"][5], 0, 0, *WORTH[8:]])
    counted = {w.kind: w.figures.get("rows") for w in data.summary.notes.warnings}
    kinds = PurchaseNote.NO_PRICE, PurchaseNote.NOT_POSITIVE, PurchaseNote.NO_QUANTITY
    assert [counted[kind] for kind in kinds] == [2, 5, 1]


def test_a_return_that_is_kept_is_worth_nothing():
    sign = np.where(LINES.index % 9 == 0, -1, 1)
    for other in {"price": LINES["price"] * sign}, {"amount": WORTH}:
        rows = LINES.assign(quantity=LINES["quantity"] * sign, **other)
        assert_worth(load(rows, returns="keep"), WORTH * (sign > 0))
        assert_worth(load(rows), WORTH[sign > 0])


def test_options_choose_the_columns_or_turn_them_off():
    rows = LINES.rename(columns={"price": "value", "quantity": "n"})
    assert_worth(load(rows, price_column="Value", quantity_column="n"))
    assert_worth(load(LINES, quantity_column="none"), LINES["price"])
    assert_worth(load(LINES.assign(amount=WORTH / 2), price_column="price"))
    assert values(load(LINES.assign(amount=WORTH), price_column="none")) is None
    assert not load(LINES, ignored_columns="order_id").summary.has_order_ids


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"price_column": "cost"}, "no column called 'cost'"),
        ({"price_column": "customer", "user_column": "customer"}, "two roles"),
        ({"price_column": "price", "quantity_column": "price"}, "two roles"),
        ({"price_column": "order_id"}, "'order_id' holds 'N0000', which is no number"),
    ],
)
def test_a_chosen_column_that_cannot_serve_is_refused(options, message):
    assert message in str(refusal(LINES, **options))


def test_a_column_may_be_a_count_or_context_as_well():
    assert_worth(load(LINES, rating_column="quantity"))
    assert_worth(load(BARE.assign(amount=WORTH), rating_column="amount"))
    data = load(LINES, context_columns="price")
    assert "context.price" in data.summary.features
    assert_worth(data)
    counted = load(LINES[[*CORE, "quantity"]], rating_column="quantity")
    assert [*counted.to_frame()] == ["user", "item", "rating", "time"]


@pytest.mark.parametrize(
    ("kinds", "weights", "bought"),
    [
        (["view", "cart", "Purchase", "refund"], None, ["Purchase"]),
        (["view", "cart", "purchase"], {"cart": 9}, ["purchase"]),
        (["view", "share", "won"], {"won": 5}, ["won"]),
        (["view", "checkout"], None, ["checkout"]),
        (["view", "share"], None, []),
        (["view", "cart"], {"cart": 5}, []),
        (["a", "b"], None, []),
    ],
)
def test_only_purchases_have_a_value(kinds, weights, bought):
    rows = LINES.assign(event_type=np.resize(kinds, len(LINES)))
    data, wanted = load(rows, event_weights=weights), rows["event_type"].isin(bought)
    assert is_purchase(data.coded, data.summary).tolist() == (wanted | (not bought)).tolist()
    assert values(data) is None if not bought else np.allclose(values(data), WORTH * wanted)


def test_a_no_is_no_purchase():
    rows = LINES.assign(purchased=LINES.index % 2)
    assert_worth(load(rows), WORTH * rows["purchased"])


def test_the_item_table_may_hold_the_prices():
    log = LINES.drop(columns="price")
    data = load(log, items=PRODUCTS.assign(currency="GBP"))
    assert_worth(data)
    assert data.summary.currency == "GBP" and "item.price" in data.summary.features
    assert PurchaseNote.ITEM_PRICES in said_of(data)
    assert_worth(load(log, items=PRODUCTS.rename(columns={"price": "rrp"}), price_column="rrp"))
    assert_worth(load(LINES, items=PRODUCTS.assign(price=1.5).rename(columns={"price": "Preis"})))
    lacking = load(log, items=PRODUCTS[1:])
    assert_worth(lacking, WORTH * (LINES["product"] != PRODUCTS["product"].iloc[0]))
    assert PurchaseNote.NO_PRICE in said_of(lacking)
    assert values(load(log, items=PRODUCTS, price_column="none")) is None
    mixed = PRODUCTS.assign(currency=np.resize(["EUR", "USD"], len(PRODUCTS)))
    assert values(load(log, items=mixed)) is None


def test_beside_ratings_plays_views_and_clicks_a_price_only_describes():
    rated = chance_ratings()
    prices = rated["item"].str[1:].astype(float) + 0.5
    table = rated.assign(price=prices)[["item", "price"]].drop_duplicates()
    for data in (
        load(rated.assign(price=prices)),
        load(rated, items=table),
        load(rated.rename(columns={"rating": "plays"}), items=table, rating_column="plays"),
        load(rated.drop(columns="rating").assign(event="view"), items=table),
        load("shop:2000"),
    ):
        assert data.summary.purchase_columns == [] and "item.price" in data.summary.features
        assert not said_of(data) & {*PurchaseNote}
    assert_worth(load(rated, items=table, price_column="price"), prices)
    table = load(clicks(200).assign(price=np.arange(200) + 0.5, quantity=np.arange(200) % 3))
    assert not table.summary.purchase_columns and "field.price" in table.summary.features


def same_groups(codes, *keys):
    wanted = pd.Series(codes).groupby([*keys], dropna=False).ngroup()
    return wanted.nunique() == len({*codes}) == len({*zip(codes, wanted, strict=True)})


def test_an_order_goes_by_its_id_or_else_by_its_moment():
    days = LINES.assign(time=LINES["time"].dt.to_period("M").dt.start_time)
    assert same_groups(orders(load(days)), days["order_id"])
    assert same_groups(orders(load(days[CORE])), days["customer"], days["time"])
    some = days.assign(order_id=days["order_id"].mask(days["order_id"] < "N0050"))
    data = load(some)
    assert same_groups(orders(data), some["customer"], some["time"], some["order_id"])
    assert (data.coded["order_id"] == -1).sum() == some["order_id"].isna().sum()
    assert PurchaseNote.NO_ORDER_ID in said_of(data)
    assert orders(load(days[CORE[:2]])) is None


def test_two_users_never_share_an_order():
    numbers = LINES.groupby("customer")["order_id"].rank(method="dense").astype(int)
    assert same_groups(orders(load(BARE.assign(order_number=numbers))), LINES["order_id"])


def test_any_subset_of_the_rows_will_do():
    data = load(LINES)
    for some in data.coded[::-3], data.coded[:0]:
        np.testing.assert_allclose(values_of(some, data.summary), WORTH[some.index])
        assert same_groups(orders_of(some, data.summary), LINES["order_id"][some.index].to_numpy())


def test_what_only_sounds_like_an_order_id_is_none():
    for other in (
        {"order": np.arange(len(LINES)) + 1000},
        {"order": LINES.groupby("customer").cumcount()},
        {"transaction": np.resize(["card", "cash"], len(LINES))},
        {"order_id": "1.23457E+12"},
        {"order_id": None},
    ):
        assert not load(BARE.assign(**other), rating_column="none").summary.has_order_ids


def test_the_order_id_may_be_the_user():
    data = load(LINES.drop(columns=["customer", "time"]), user_column="order_id")
    assert data.summary.users == 150 and same_groups(orders(data), LINES["order_id"])
    assert_worth(data)


def test_the_order_of_the_rows_changes_no_code():
    places = np.random.default_rng(0).permutation(len(LINES))
    one, other = load(LINES), load(LINES.iloc[places].reset_index(drop=True))
    pd.testing.assert_frame_equal(one.coded.iloc[places].reset_index(drop=True), other.coded)


@pytest.mark.parametrize("options", [{"sample_users": 8}, {"min_item_interactions": 11}])
def test_a_filter_changes_no_value_of_the_rows_that_it_leaves(options):
    for rows in LINES, WITH_IDS.assign(total=ORDER_TOTALS):
        every, some = (load(rows, **each) for each in ({}, options))
        one, other = (each.to_frame().assign(value=values(each)) for each in (every, some))
        assert len(one.merge(other)) == len(other) < len(one)
        assert some.order_ids.tolist() == sorted({*other["order_id"]})


def test_a_folder_of_parts_is_one_log(tmp_path):
    for number in range(3):
        LINES[150 * number :][:150].to_parquet(tmp_path / f"part-{number}.parquet", index=False)
    assert load(tmp_path).summary.key == load(LINES).summary.key


def test_the_key_follows_the_values_the_order_ids_and_the_currency():
    changes = {}, {"quantity": 1}, {"order_id": "X" + LINES["order_id"]}, {"currency": "EUR"}
    assert len({load(LINES.assign(**each)).summary.key for each in changes}) == len(changes)
