"""The shell of a report, and the blocks that any report is made of."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from streamasym.views.report.markup import Content, Markup, tag

# The browser itself then refuses any script, and anything from elsewhere.
CONTENT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(*body: Content, title: str, kind: str, subtitle: Content = None) -> str:
    """A whole document, to be saved as UTF-8. `kind` stands above the title."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=CONTENT_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · {kind}"),
        tag("style", _style()),
    )
    header = tag("header", tag("p", kind, class_="kind"), tag("h1", title), tag("p", subtitle))
    footer = tag("footer", f"Made with streamasym {_version()}. This report is a measurement, not a diagnosis.")
    return "<!doctype html>\n" + tag("html", head, tag("body", header, tag("main", body), footer), lang="en").source


def section(heading: str, *body: Content, keep_together: bool = True) -> Markup:
    """`keep_together` starts a new sheet rather than print it across two."""
    return tag("section", tag("h2", heading), body, class_="keep" if keep_together else None)


def paragraph(*text: Content) -> Markup:
    return tag("p", text)


def note(*text: Content) -> Markup:
    """Small print."""
    return tag("p", text, class_="note")


def notice(headline: str, text: Content) -> Markup:
    """Something that the reader must know before trusting the numbers."""
    return tag("p", tag("b", headline), " ", text, class_="notice")


def figure(picture: Markup, name: str, caption: Content = None) -> Markup:
    return tag("figure", picture, tag("figcaption", tag("b", f"{name}."), " ", caption))


def row(*cells: Content, columns: int | None = None) -> Markup:
    """Figures side by side, in as many rows as `columns` needs."""
    return tag("div", cells, class_="row", style=f"--columns:{columns or len(cells)}")


def facts(entries: Mapping[str, Content]) -> Markup:
    """Short values under their names."""
    return tag("dl", (tag("div", tag("dt", name), tag("dd", value)) for name, value in entries.items()))


def table(headings: Sequence[Content], rows: Iterable[Sequence[Content]], *, numeric: Collection[int] = ()) -> Markup:
    """The first cell of each row is its heading. The `numeric` columns are aligned to the right."""

    def cell(name: str, column: int, content: Content, scope: str | None) -> Markup:
        return tag(name, content, scope=scope, class_="number" if column in numeric else None)

    head = tag("tr", (cell("th", column, text, "col") for column, text in enumerate(headings)))
    body = (
        tag("tr", cell("th", 0, first, "row"), (cell("td", column, text, None) for column, text in enumerate(rest, 1)))
        for first, *rest in rows
    )
    return tag("div", tag("table", tag("thead", head), tag("tbody", body)), class_="scroll")


@cache
def _style() -> Markup:
    return Markup(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))


@cache
def _version() -> str:
    return version("streamasym")
