"""What was decided of each column of a click table."""

from recsys_core.charts import markup
from recsys_core.data.dataset import Summary
from recsys_core.ui.components import panel

READ_AS = {"numeric": "numbers, in bins", "categorical": "categories"}


def fields_table(data: Summary, key: str) -> None:
    rows = [
        (name, READ_AS.get(about["kind"], about["kind"]), f"{about['values']:,}", about["why"])
        for name, about in data.fields.items()
    ]
    panel(markup.table(["Column", "Read as", "Values", "Why"], rows), f"fields-{key}")
