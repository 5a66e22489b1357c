"""Services that rewrite text. Nothing else in this package sends anything anywhere."""
