"""Concept swap: rewriting a fund's name and policy so that the fund belongs to another class.

The caller says which concepts a text names and which of them must change. This package only writes.
"""
