"""`streamasym audit`."""

import typer

from streamasym.cli.options import GalleryFile
from streamasym.errors import InputError

audit_app = typer.Typer(help="Read the door's audit log.", no_args_is_help=True)


@audit_app.command()
def export(gallery: GalleryFile) -> None:
    """Print the log as UTF-8 CSV, the oldest entry first."""
    from streamasym.checkpoint.audit import AuditLog
    from streamasym.checkpoint.audit_file import audit_path
    from streamasym.identity.gallery import Gallery

    Gallery(gallery).revision()
    if not (path := audit_path(gallery)).exists():
        raise InputError(f"{path}: there is no audit log, since no checkpoint has run with this gallery")
    try:
        for line in AuditLog(path).export_csv(gallery):
            typer.echo(line.encode(), nl=False)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"standard output: {error.strerror}") from error
