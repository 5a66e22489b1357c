"""Spreadsheets in and out, with no Django: CSV, xlsx and JSON Lines as tables of text."""
