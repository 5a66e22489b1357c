"""The census: what counts over all funds need to know of each, as arrays in a process's memory.

Counting a million funds takes the database seconds, and NumPy milliseconds. Triggers note which
funds change, and a process reads those again before it counts, so no count is ever out of date.
"""
