"""Check that each link of the manual leads to a file and heading, and that each page is listed."""

import re

from examples import PAGES


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


for page in PAGES:
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), f"{page.name} links to {name}"
        assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text(), page.name
