"""Serve a model that `to_onnx` wrote. It needs only `pip install onnxruntime`.

python serve_onnx.py model.onnx USER [weather=rain ...]    a user's top ten
python serve_onnx.py clicks.onnx price=3.5 site=a ...      one row of a click table
"""

import hashlib
import json
import math
import os
import sys
from bisect import bisect_right
from functools import cached_property
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or onnxruntime reports to its makers

import numpy as np
import onnxruntime

FORMAT, VERSION = "recsys-arena/onnx", "1"
UNKNOWN = -1
LEFT_OUT = {
    "judged": {"judged"},
    "seen": {"training", "held_out"},
    "training": {"training", "disliked"},
    "nothing": set(),
}


class Model:
    def __init__(self, path):
        self.path = Path(path)
        self.session = onnxruntime.InferenceSession(self.path, providers=["CPUExecutionProvider"])
        self.about = self.session.get_modelmeta().custom_metadata_map
        if (self.about.get("format"), self.about.get("version")) != (FORMAT, VERSION):
            raise ValueError(f"{path} is not version {VERSION} of {FORMAT}.")
        tables = self._read("ids")
        self.columns, self.has_ids = tables["columns"], "items" in tables
        if self.has_ids:
            self.users, self.items = tables["users"], tables["items"]
            self.exclude = tables["exclude"]  # for an export that has no lists as judged
            self.user_codes = {user: code for code, user in enumerate(self.users["id"])}
            self.item_codes = {item: code for code, item in enumerate(self.items["id"])}
            self.listed = np.array(self.items["listed"])
            self.training_users = np.array(self.items["training_users"])
            self.fallback = np.array(self.items["fallback"], float)  # null becomes NaN

    @cached_property
    def seen(self):
        return self._read("seen")

    def _read(self, name):
        path = self.path.with_suffix(f".{name}.json")
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.about[f"{name}_sha256"]:
            raise ValueError(f"{path} was not exported with {self.path}.")
        return json.loads(content)

    def predict(self, rows):
        """A score for each dict of `user`, `item` and any context, or of a click table's fields."""
        codes = np.array([self._codes(row) for row in rows], np.int64)
        return self.session.run(["score"], {"codes": codes})[0] if len(codes) else np.zeros(0)

    def recommend(self, user, k=10, context=None, exclude=None):
        """The best items, each as (id, title, score). `exclude` is as in `recommend`."""
        if not self.has_ids:
            raise ValueError("This model has no users or items. It scores rows: use predict.")
        query = self._codes({**(context or {}), "user": user, "item": None})
        code, allowed = query[0], self.listed.copy()
        exclude = exclude or ("judged" if "judged" in self.seen else self.exclude)
        for part in LEFT_OUT[exclude] & self.seen.keys() if code != UNKNOWN else []:
            allowed[self.seen[part][code]] = False
        items = allowed.nonzero()[0]
        if code != UNKNOWN and self.users["scored"][code] and len(items):
            codes = np.tile(np.array(query, np.int64), (len(items), 1))
            codes[:, 1] = items
            scores, logits = self.session.run(["score", "logit"], {"codes": codes})
        else:
            items = items[~np.isnan(self.fallback[items])]
            scores = logits = self.fallback[items]
        # By logit, as clipped ratings tie. Of equals, the better known goes first.
        best = np.lexsort((-self.training_users[items], -logits))[:k]
        ids, titles = self.items["id"], self.items["title"]
        return [(ids[items[n]], titles[items[n]], float(scores[n])) for n in best]

    def _codes(self, row):
        if not self.has_ids:
            return [code_of(column, row[column["name"]]) for column in self.columns]
        return [
            self.user_codes.get(as_text(row["user"]), UNKNOWN),
            self.item_codes.get(as_text(row["item"]), UNKNOWN),
            *(code_of(column, row.get(column["name"])) for column in self.columns),
        ]


def as_text(value):
    """As the tables spell it. A blank is the empty text."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def code_of(column, value):
    text, codes = as_text(value), column["codes"]
    if not text:
        return column["blank"]
    if column["kind"] == "number":
        try:
            number = float(value)
        except ValueError:
            number = math.nan
        is_blank = not math.isfinite(number)
        return column["blank"] if is_blank else codes[bisect_right(column["edges"], number)]
    if text not in codes and column["any_case"]:
        return next((code for own, code in codes.items() if own.lower() == text.lower()), UNKNOWN)
    return codes.get(text, UNKNOWN)


def main(arguments):
    if len(arguments) < 2:
        sys.exit(__doc__)
    model = Model(arguments[0])
    if model.has_ids:
        context = dict(each.split("=", 1) for each in arguments[2:])
        for item, title, score in model.recommend(arguments[1], context=context):
            print(f"{item}\t{title}\t{score:.4f}")
    else:
        print(f"{model.predict([dict(each.split('=', 1) for each in arguments[1:])])[0]:.4f}")


if __name__ == "__main__":
    main(sys.argv[1:])
