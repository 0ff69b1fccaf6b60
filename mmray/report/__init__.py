"""The report: answers in sentences, figures, the page and the workbook."""

from mmray.report.export import Figure, figure, figure_names, write_figures
from mmray.report.page import write_report

__all__ = ["Figure", "figure", "figure_names", "write_figures", "write_report"]
