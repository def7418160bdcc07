"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Save the results in this folder.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results in the --out folder.")]
Headless = Annotated[bool, typer.Option("--headless", help="Open no window.")]
Record = Annotated[bool, typer.Option("--record", help="Keep every frame in the --out folder, for streamasym replay.")]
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
GalleryFile = Annotated[Path, typer.Option("--gallery", metavar="FILE", help="The gallery of enrolled people.")]
Matchers = Annotated[
    str | None,
    typer.Option("--matchers", metavar="LIST", help="Any of asymmetry,fisher,hmm,embedding. By default all four."),
]
Fmr = Annotated[str, typer.Option("--fmr", metavar="RATE", help="The false-match rate, as 0.001 or 0.1%.")]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", min=1, metavar="N", help="Inputs to work on at once. By default one per core, up to 8."),
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Spread the inputs over this Dask cluster.")
]
