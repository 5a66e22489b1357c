"""Taxonomies: their classes, the rules that experts set on them, and every version of both."""
