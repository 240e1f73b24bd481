"""Kang and McAuley 2018, Self-Attentive Sequential Recommendation."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from recsys_core.contract.abilities import CountsLayers, ReadsHistory, layer_count
from recsys_core.contract.costs import Cost, cost_of_vectors
from recsys_core.contract.model import Card, Size
from recsys_core.contract.training_data import TrainingContext, TrainingData
from recsys_core.model_parts.cosine_model import CosineModel
from recsys_core.model_parts.sequences import Sequences, Windows
from recsys_core.settings import Setting, Settings
from recsys_core.splits.encoding import NEUTRAL_ROW
from recsys_core.splits.split import ITEM, UNKNOWN, Split
from recsys_core.text.runs import RunNote
from recsys_core.training.learner import Learner

DRAWN_ITEMS = 512
START_SPREAD = 0.1
USERS_PER_READ = 64


class SASRec(CosineModel, CountsLayers, ReadsHistory):
    title = "SASRec"
    summary = "Reads a user's latest items in order, with self-attention, to predict the next one."
    equation = r"\hat y = \cos(\mathrm{blocks}(q_{s_1} + t_1, \dots, q_{s_n} + t_n)_n,\ q_i) / \tau"
    page_card = Card(
        family="Graph and sequence",
        plainly="reads a user's latest items in order",
        worth_trying=(
            "When order matters. It reads the latest items, so it needs times or an order."
        ),
        diagram=(("history", "vectors", "counted layers", "cosine"),),
    )
    layer_name = "attention block"
    uses = CosineModel.uses | {"batch_size", "dropout"}
    defaults = {"factors": 64, "layers": (2,), "learning_rate": 0.005, "dropout": 0.3}
    defaults |= {"batch_size": 1024, "patience": 10}
    max_history = Setting(50, "How many of a user's latest items SASRec reads.", 1, 1000)

    def build(self) -> None:
        field, width = self.encoding.fields[ITEM], self.settings.factors
        rows = torch.from_numpy(field.index[:, 0] - field.first_row + 1).clamp(min=NEUTRAL_ROW)
        self.rows = nn.Buffer(rows, persistent=False)  # of the item table, by code
        # The rows of the items that occur in training.
        self.known = nn.Buffer(rows[:-1][self.history.rankable], persistent=False)
        # What scoring reads, and so part of the saved state.
        self.latest = nn.Buffer(torch.full((self.user_count, self.max_history), -1).int())
        self.item = nn.Embedding(field.row_count + 1, width, padding_idx=NEUTRAL_ROW)
        self.position = nn.Embedding(self.max_history, width)
        for table in self.item, self.position:
            table.weight.data *= START_SPREAD
        self.entry = nn.Sequential(nn.LayerNorm(width), nn.Dropout(self.settings.dropout))
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, 1, width, self.settings.dropout, batch_first=True, norm_first=True
            )
            for _ in range(layer_count(self.settings.layers))
        )

    def forward(self, items: Tensor) -> Tensor:
        """[windows, places, factors]: what should follow each place, given it and those before."""
        width = items.shape[1]
        age = (items != UNKNOWN).sum(1, keepdim=True) - 1 - torch.arange(width, device=items.device)
        states = self.entry(self.item(self.rows[items]) + self.position(age.clamp(min=0)))
        later = nn.Transformer.generate_square_subsequent_mask(width, items.device)
        for block in self.blocks:
            states = block(states, later, is_causal=True)
        return normalize(states, dim=2)

    def learner(self, context: TrainingContext) -> Learner:
        sequences, learner = Sequences(context.split.events), super().learner(context)
        self.latest.copy_(sequences.latest(self.user_count, self.max_history))
        learner.warnings = [] if sequences.has_order else [RunNote.NO_ORDER()]
        return learner

    def read_history(self, past: Split) -> None:
        super().read_history(past)
        self.latest.copy_(Sequences(past.events).latest(self.user_count, self.max_history))

    def batches(self, data: TrainingData) -> list[Windows]:
        size = self.settings.batch_size
        return Sequences(data.events).batches(self.max_history, size, self.device)

    def loss(self, batch: Windows) -> Tensor:
        """Softmax over the next item and a draw from the catalogue, which stands for the rest."""
        real, known = batch.items != UNKNOWN, len(self.known)
        states = self(batch.items)[real] / self.temperature
        wanted = self.rows[batch.following[real]]
        drawn = self.known[torch.randperm(known)[:DRAWN_ITEMS]]
        right = (states * normalize(self.item(wanted))).sum(1)
        wrong = (states @ normalize(self.item(drawn)).T).exp_()
        wrong = wrong.masked_fill(wanted[:, None] == drawn, 0).sum(1) * (known / len(drawn))
        return (torch.log1p(wrong / right.exp()) * batch.weights[real]).mean()

    def user_vectors(self, users: Tensor) -> Tensor:
        items = self.latest[users]
        lengths = (items != UNKNOWN).sum(1)
        vectors = torch.zeros(len(users), self.settings.factors, device=items.device)
        by_length = lengths.argsort()[int((lengths == 0).sum()) :]
        for group in by_length.split(USERS_PER_READ) if len(by_length) else ():
            states = self(items[group, : int(lengths[group[-1]])])
            vectors[group] = states[torch.arange(len(group)), lengths[group] - 1]
        return vectors

    def item_vectors(self) -> Tensor:
        return normalize(self.item(self.rows[:-1]))

    def new_user_vector(self, liked: Tensor) -> Tensor:
        return self(liked[None, -self.max_history :])[0, -1]

    @classmethod
    def time_to_train(cls, size: Size, used: Mapping[str, Any]) -> Cost:
        return cost_of_vectors(size, used, times=20)

    @classmethod
    def bytes_to_train(cls, size: Size, settings: Settings) -> int:
        width, blocks = settings.factors, layer_count(settings.layers)
        length = settings.own.get("max_history", cls.max_history.default)
        weights = width * ((settings.bucket_size or size.items) + length + 6 * blocks * width)
        step = min(settings.batch_size + length, size.rows) * (
            4 * DRAWN_ITEMS + (1 + blocks) * (20 * width + 4 * length)
        )
        return 4 * (8 * weights + 8 * size.users * length + 20 * size.rows + step)
