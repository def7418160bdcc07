"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Save the results in this folder.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results in the --out folder.")]
Headless = Annotated[bool, typer.Option("--headless", help="Open no window.")]
Mirrored = Annotated[bool, typer.Option("--mirrored", help="The input is a mirror image, as many selfies are.")]
Points = Annotated[
    str | None,
    typer.Option(
        "--points",
        metavar="X,Y,X,Y,X,Y|click",
        help="Where the network fails: the two inner eye corners and the philtrum, typed or clicked.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object per input.")]
