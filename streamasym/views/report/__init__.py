"""Self-contained HTML reports."""

from streamasym.views.report.faces import photo_report, track_report

__all__ = ["photo_report", "track_report"]
