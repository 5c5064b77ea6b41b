"""Sphinx's settings for `make docs`. The README is the site's first page."""

import re
from typing import Any

from sphinx.ext.napoleon import GoogleDocstring

project, root_doc = "kaartspel", "README"
extensions = ["myst_nb", "sphinx.ext.autodoc"]
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "notebooks/*.ipynb"]
exclude_patterns = [".*", "node_modules", "runs", "site", "build"]
html_theme, html_title, html_show_copyright = "furo", project, False

myst_enable_extensions, myst_heading_anchors = ["html_image"], 3
nb_execution_mode = "off"  # The notebooks are stored with their outputs, and the tests run them.

default_role = "code"
autodoc_default_options = {"members": True}
autodoc_member_order, autodoc_typehints = "bysource", "description"
autodoc_inherit_docstrings, autodoc_preserve_defaults = False, True
autodoc_typehints_description_target = "documented"


def add_contents(app: Any, page: str, source: list[str]) -> None:
    """Each row of the README's last table becomes a section of the sidebar."""
    manual = source[0].partition("## Manual")[2] if page == root_doc else ""
    for caption, links in re.findall(r"(?m)^\| (.+?) \| (.*\]\(.*) \|$", manual):
        pages = "\n".join(re.findall(r"\]\((.+?)\)", links))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{pages}\n```\n"


def read_sections(app: Any, kind: str, name: str, thing: Any, options: Any, lines: list) -> None:
    """Read `Args:` and the like. The napoleon extension would take a field's colon for a type."""
    if kind in ("function", "class", "method"):
        lines[:] = GoogleDocstring(lines).lines()


def setup(app: Any) -> None:
    app.connect("autodoc-process-docstring", read_sections)
    app.connect("source-read", add_contents)
