"""The report that a manager forwards: `contents` says it once, and `files` writes it twice."""
