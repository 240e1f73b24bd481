"""The classes of the page "Your own model", and a way to define others as a notebook does."""

import re
from pathlib import Path
from textwrap import dedent

DATA = "shop:3000"
ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "reference" / "your-own-model.md"
BLOCKS = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
EXAMPLES = "\n".join(block for block in BLOCKS if "\nclass " in block)
IMPORTS = "import dataclasses, functools, numpy as np, torch, recsys_core as rc\n"


def run_cell(source, module="__main__"):
    """The names that it defines. No file holds their source."""
    names = {"__name__": module} if module else {}
    exec(IMPORTS + dedent(source), names)
    return names
