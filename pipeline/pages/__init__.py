"""Results to look at: one self-contained page, with the samples side by side and the doubtful cases first."""

from multibio.pipeline.pages.duplicates import duplicates_report
from multibio.pipeline.pages.groups import group_report
from multibio.pipeline.pages.pairs import compare_report
from multibio.pipeline.pages.report import Report
from multibio.pipeline.pages.searches import identify_report

__all__ = ["Report", "compare_report", "duplicates_report", "group_report", "identify_report"]
