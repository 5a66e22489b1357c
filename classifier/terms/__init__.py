"""Ranking the concepts that a financial term may belong to. Importing this needs no torch."""
