"""Builds the reports' HTML and SVG. A `str` is always text: only what `tag` returns is markup.

A template engine would add a dependency and remove nothing: programs build on `tag`, which the manual shows, and
most of a page is geometry that is computed in Python.
"""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

_VOID = frozenset({"br", "img", "meta"})


@dataclass(frozen=True, slots=True)
class Markup:
    """Finished markup. It is no `str`, so it cannot be joined to text that has not been escaped."""

    source: str


Content: TypeAlias = "Markup | str | Iterable[Content] | None"


def tag(name: str, /, *children: Content, **attributes: str | float | None) -> Markup:
    """An element. `class_` becomes `class` and `text_anchor` becomes `text-anchor`; None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>" + ("" if name in _VOID else f"{_source(children)}</{name}>"))


def _source(content: Content) -> str:
    if isinstance(content, Markup):
        return content.source
    if isinstance(content, str):
        return _escape(content)
    return "" if content is None else "".join(map(_source, content))


def _attribute(value: str | float) -> str:
    return _escape(value) if isinstance(value, str) else f"{value:.5g}"


def _escape(text: str) -> str:
    """A file name that is not UTF-8 holds lone surrogates, with which no page could be saved."""
    return html.escape(text.encode(errors="replace").decode())
