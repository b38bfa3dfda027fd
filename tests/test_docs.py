"""The manual stays true to the code."""

import re
from pathlib import Path

import pytest

from gateway import cli as gateway
from gateway.core.quality import words
from tests.rigs import config_reference
from trainer import cli as trainer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_config_reference_is_current():
    assert config_reference.PAGE.read_text() == config_reference.page(), "run `python -m tests.rigs.config_reference`"


def test_every_quality_word_is_explained():
    explained = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/gateway.md").read_text(), re.MULTILINE)
    assert set(words(-1)) <= set(explained)


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\((docs/[\w-]+\.md)\)", PAGES[0].read_text())) == {f"docs/{p.name}" for p in PAGES[2:]}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


@each_page
def test_commands_and_their_flags_exist(page):
    programs = {"gateway": gateway.main, "trainer": trainer.main}
    text = page.read_text().replace("\\\n", " ")
    code = "\n".join(block or span for block, span in re.findall(r"(?s)```sh\n(.*?)```|(?<!`)`([^`\n]+)`", text))
    for program, name, rest in re.findall(r"(?m)(?:^|sudo |bin/)(gateway|trainer) ([a-z]+)([^#|&\n]*)", code):
        options = programs[program].commands[name].params
        known = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[\w-]+", rest)) <= known | {"--help"}, f"{program} {name}{rest}"
