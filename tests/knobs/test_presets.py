import pytest

from benchmarks import knobs
from recsys_core.experiments.request import Request
from recsys_core.knobs.presets import PRESETS
from recsys_core.settings import KNOBS

GAINS = {"few-factors": -1, "hot-rate": -1, "crowded-buckets": -1, "layers": 1}


@pytest.mark.parametrize("preset", PRESETS.values(), ids=list(PRESETS))
def test_a_preset_moves_one_knob_that_each_of_its_models_has(preset):
    (knob,) = preset.move
    assert knob in KNOBS
    request = Request.of(knobs.dataset(preset.data).summary, preset.now)
    assert not request.unaffected_by(knob) and not request.warnings()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("key", PRESETS)
def test_a_preset_shows_its_contrast_on_validation_for_every_model(key, seed):
    effects = knobs.preset_effects(PRESETS[key], PRESETS[key].data, seed).values()
    assert {change.gain for change in effects} == {GAINS[key]}
    assert min(abs(knobs.share(change)) for change in effects) > 0.01


def test_layers_are_not_shown_to_matter_on_random_ratings():
    effects = knobs.move_effects("toy", "rating", seeds=2)
    gains = [change.gain for move in effects if "layers" in move for change in effects[move]]
    assert gains == [0] * 6
