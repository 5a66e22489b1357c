"""Sheets, with no Django: `reading` gives a table, `mapping` its columns, `records` its funds."""
