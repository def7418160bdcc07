"""What a result says of how its input was taken: as a mirror image, as slow motion, or as one face of several."""

from streamasym.documents.base import Document
from streamasym.documents.faces import PhotoDocument


def input_notices(document: Document) -> dict[str, str]:
    """Sentences under a headline each."""
    interpretation = document.provenance.interpretation
    faces = _faces(document, interpretation.mirrored) if isinstance(document, PhotoDocument) else {}
    return faces | interpretation.notices


def input_notes(document: Document) -> list[str]:
    """The same as lines of text."""
    return [" ".join(notice) for notice in input_notices(document).items()]


def _faces(document: PhotoDocument, mirrored: bool) -> dict[str, str]:
    """The place is that in the picture as the user knows it, before any flip."""
    if (document.faces_found or 0) < 2:
        return {}
    portrait = document.portrait
    x, down = (portrait.face.points[:, :2].mean(axis=0) + portrait.origin) / portrait.size
    across = 1 - x if mirrored else x
    row = "upper " if down < 1 / 3 else "lower " if down > 2 / 3 else ""
    column = "left" if across < 0.4 else "right" if across > 0.6 else "middle"
    which = "the one" if document.face_number else "the largest,"
    place = f"at the {row}{column} of the picture ({across:.0%} across, {down:.0%} down)".replace("%", " %")
    return {f"The picture has {document.faces_found} faces.": f"These figures are of {which} {place}."}
