"""Suggestions for classes that no model has learned, from their names and definitions."""
