"""Bytes to rows and documents. Nothing here imports Django."""
