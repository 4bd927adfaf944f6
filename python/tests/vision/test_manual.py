"""The examples in the manual's pages on these nodes."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("page", ["rays.md", *sorted(path.name for path in ROOT.glob("docs/vision*.md"))])
def test_the_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {"__name__": __name__}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
        exec(block, names)  # noqa: S102
