"""The last stage: results in, documents out. Nothing here sees the data."""

lazy from selectreport.report.files import check_outputs, write_reports
lazy from selectreport.report.formats import changes_markdown, notebook_html, render

__all__ = ["changes_markdown", "check_outputs", "notebook_html", "render", "write_reports"]
