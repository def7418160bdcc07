"""The hook through which a result shows itself in a notebook, without knowing how it is drawn."""

from functools import singledispatch


@singledispatch
def html_of(result: object) -> str | None:
    """The Python API registers a view for each kind of result. With none, a notebook shows the `repr`."""
    return None
