"""A diagram of a model, laid out from the settings that it would really be trained with."""

import math
from dataclasses import dataclass

from recsys_core.charts.markup import render
from recsys_core.contract.abilities import layer_count, layer_name
from recsys_core.registry.models import model_class
from recsys_core.store.runs import Plan
from recsys_core.text.phrases import counted

COLUMN, ROW, BOX_WIDTH, BOX_HEIGHT = 126, 84, 104, 46


@dataclass
class Box:
    title: str
    detail: str = ""
    kind: str = "step"  # end, table, step or layer
    height: float = BOX_HEIGHT
    x: float = 0
    y: float = 0


def network_diagram(plan: Plan) -> str:
    settings, stated = plan.settings, model_class(plan.model).page_card.diagram
    plain = (("vectors", "layers", "model"),) if "factors" in settings else (("model",),)
    branches = [
        [box for stage in stages for box in _boxes(stage, plan)] for stages in stated or plain
    ]
    features, buckets = len(settings.get("features", ())), settings.get("bucket_size")
    words = plan.protocol.task.words
    inputs = [words.ids[0], counted(features, words.feature) if features else ""]
    below = f"{buckets:,} buckets" if buckets else words.ids[1]
    start = Box(", ".join(filter(None, inputs)), below, "end")
    joined = "dot product" if any("tower" in stages for stages in stated) else "summed"
    end = Box(words.output, joined, "end")
    columns, height = 2 + max(map(len, branches)), ROW * len(branches)
    start.y, end.y, end.x = height / 2, height / 2, COLUMN * (columns - 1)
    links: list[tuple[Box, Box]] = []
    for row, branch in enumerate(branches):
        for column, box in enumerate(branch, 1):
            box.x, box.y = COLUMN * column, ROW * (row + 0.5)
        links += zip([start, *branch], [*branch, end], strict=True)
    boxes = [start, *(box for branch in branches for box in branch), end]
    size = {"width": end.x + BOX_WIDTH, "height": height, "box_width": BOX_WIDTH}
    return render("network.html", boxes=boxes, links=links, label=plan.label, **size)


def _boxes(stage: str, plan: Plan) -> list[Box]:
    settings = plan.settings
    factors, features = settings.get("factors", 0), settings.get("features", ())
    if stage in ("layers", "last layer"):
        widths = settings.get("layers", ())[-1 if stage == "last layer" else 0 :]
        detail = settings.get("activation", "relu")
        detail += f", drop {settings['dropout']:g}" if settings.get("dropout") else ""
        return [
            Box(f"{width:,} units", detail, "layer", min(ROW - 6, 26 + 5.5 * math.log2(width + 4)))
            for width in widths
        ]
    if stage == "counted layers":
        kind, _, unit = layer_name(model_class(plan.model)).capitalize().rpartition(" ")
        numbers = range(1, layer_count(settings["layers"]) + 1)
        return [Box(kind, f"{unit} {number}", "layer") for number in numbers]
    if stage == "crosses" and not features:
        return []
    words = {
        "biases": ("Biases", "one number each", "table"),
        "vectors": ("Embeddings", f"{factors} factors", "table"),
        "user side": ("User's fields", f"{factors} factors", "table"),
        "item side": ("Item's fields", f"{factors} factors", "table"),
        "crosses": ("Crosses", "hashed pairs", "table"),
        "item weights": ("Weights", "item to item", "table"),
        "cross layers": ("Cross layers", f"{settings.get('cross_layers')} in a row"),
        "target means": ("Target means", f"counts, {factors} factors", "table"),
        "trees": ("Boosted trees", f"{settings.get('leaves')} leaves each"),
        "join": ("Concatenate", f"{factors * (2 + len(features)):,} numbers"),
        "multiply": ("Multiply", f"{factors} numbers"),
        "pool": ("Pool pairs", f"{factors} numbers"),
        "collapse": ("Pool everything", "1 number"),
        "tower": ("Vector", f"{factors} numbers"),
        "cosine": ("Cosine", "1 number"),
        "dot": ("Dot product", "1 number"),
        "pairs": ("Dot products", "of every pair"),
        "samples": ("Average", "of Gibbs samples"),
        "count": ("Count", "the item's users"),
        "history": ("History", "the user's items"),
    }
    return [Box(*words.get(stage, [stage.capitalize()]))]
