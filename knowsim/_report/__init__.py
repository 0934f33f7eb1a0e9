"""A run as HTML: the offline report, the live viewer, and fragments for notebooks."""

from knowsim._report.fragments import episode_html, run_html, topic_html
from knowsim._report.report import write_report

__all__ = ["episode_html", "run_html", "topic_html", "write_report"]
