"""Each example in Python runs, and prints what its comments say."""

import re
from pathlib import Path

import jax
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(example, id=page.stem)
    for page in PAGES
    for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_example(example, capsys):
    with jax.enable_x64(False):
        exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", example)
