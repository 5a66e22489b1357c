"""A release's PDFs. Get them through `selectors/documents.py`, which imports this lazily."""
