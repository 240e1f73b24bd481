import pytest

from recsys_core.errors import InputError
from recsys_core.settings import KNOBS, SPECS, Settings, as_text, parse_settings


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("factors", " 64 ", 64),
        ("factors", 64.0, 64),
        ("bucket_size", "10,000", 10_000),
        ("bucket_size", "1e4", 10_000),
        ("bucket_size", "Off", None),
        ("bucket_size", 0, None),
        ("learning_rate", "1e-3", 0.001),
        ("layers", "128,64,32", (128, 64, 32)),
        ("layers", "128-64 32", (128, 64, 32)),
        ("layers", [8, 4], (8, 4)),
        ("layers", 16, (16,)),
        ("layers", "None", ()),
        ("layers", [], ()),
        ("features", "genres, year", ("genres", "year")),
        ("batch_norm", "Yes", True),
        ("pretrain", False, False),
        ("optimizer", "Adam", "adam"),
    ],
)
def test_settings_are_read_as_people_type_them(name, typed, value):
    assert parse_settings({name: typed}) == {name: value}


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *(("factors", bad) for bad in (0, 2.5, "many", True, 10**400)),
        *(("learning_rate", bad) for bad in ("nan", "inf", -1, "0,001")),
        *(("layers", bad) for bad in ("64,0", "-64", "a,b", [4] * 9, 1.5)),
        ("dropout", 1),
        ("optimizer", "lion"),
        ("pretrain", "perhaps"),
        ("features", 3),
    ],
)
def test_a_bad_value_is_refused_with_its_name_and_range(name, typed):
    with pytest.raises(InputError) as refusal:
        parse_settings({name: typed})
    assert str(refusal.value).startswith(name) and SPECS[name].allowed in str(refusal.value)


def test_auto_leaves_a_setting_to_the_model():
    assert parse_settings({"factors": "Auto", "layers": None}) == {}


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean learning_rate"):
        parse_settings({"learningrate": 1})


def test_every_default_is_described_and_reads_back_from_its_text():
    assert set(KNOBS) < SPECS.keys()
    for name, spec in SPECS.items():
        default = getattr(Settings(), name)
        assert spec.help.endswith(".") and spec.parse(name, as_text(default)) == default


def test_a_width_with_a_thousands_comma_is_not_taken_for_two_layers():
    with pytest.raises(InputError, match="such as 128,64,32"):
        SPECS["layers"].parse("layers", "1,024")
