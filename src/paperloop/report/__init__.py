"""The report's data, and its Markdown, HTML and BibTeX."""
