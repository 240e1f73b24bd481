import numpy as np
import torch

from recsys_core.contract.embedding_model import fields_of
from recsys_core.data.dataset import Feature
from recsys_core.models.dcn_v2 import DCNv2
from recsys_core.models.fm import fm
from tests.training.builders import protocol_and_split, run_on, split_of, untrained

KEYS = torch.from_numpy(protocol_and_split("rating")[1].test.keys[:20])


@torch.no_grad()
def test_the_score_is_the_papers_equation():
    model = untrained("dcn-v2", features=("all",), factors=3, cross_layers=3)
    fields = fields_of(model, KEYS)
    first = crossed = fields.vectors.flatten(1)
    assert len(model.crosses) == 3
    for layer in model.crosses:
        crossed = first * (crossed @ layer.weight.T + layer.bias) + crossed
    expected = model.offset + fields.linear + crossed @ model.h + model.tower(first)[:, 0]
    torch.testing.assert_close(model.score(KEYS), expected)


@torch.no_grad()
def test_the_cross_layers_start_as_an_fm():
    other = untrained("dcn-v2", features=("all",))
    model, fields = DCNv2(other.encoding, other.settings, other.task, None), fields_of(other, KEYS)
    model.tower.linears[-1].weight.zero_()
    torch.testing.assert_close(model(fields), fm(fields))


def test_cross_layers_alone_learn_what_three_fields_do_together_and_an_fm_cannot():
    keys = np.random.default_rng(0).integers(0, 2, (1500, 3))
    rows = np.c_[keys, 1 + 4 * (keys.sum(1) % 2)]
    day = Feature("context", "day", "categorical", ["work", "rest"])
    split = split_of(rows[:1000], rows[1000:1250], rows[1250:], [day], context_columns=1)
    chosen = {"features": ("context.day",), "layers": (), "learning_rate": 0.1, "factors": 4}
    errors = {
        key: run_on(split, key, "rating", batch_size=64, epochs=10, **chosen)[-1].result["valid"]
        for key in ("fm", "dcn-v2")
    }
    assert errors["fm"]["rmse"] > 1.8 and errors["dcn-v2"]["rmse"] < 0.3
