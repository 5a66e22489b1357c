"""Files become records (`sources`), records a plan (`planning`), and a plan rows (`applying`)."""
