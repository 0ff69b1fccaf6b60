"""The report: answers in sentences, figures, the page and the workbook."""
