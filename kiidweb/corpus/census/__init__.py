"""The census: each fund's state, labels and outcomes, cached in memory as arrays for counting.

Counting a million funds takes the database seconds, and NumPy milliseconds. Triggers note which
funds change, and a process reads those again before it counts, so no count is ever out of date.
"""
