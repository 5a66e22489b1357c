"""Concept swap, which joins what `classifier` knows to what `augment` can write. No Django."""
