"""An import, step by step. The entry point is `running.run_import`.

`sources` reads files as records. `plans` works out what they would change: `identity` finds each
record's share class, `precedence` withholds what must not apply, and `grouping` forms the funds.
`staging` writes the plan as hidden rows, and `application` publishes them. Changes to a few funds
are written directly, under `recording`. Both ways leave `edits`, which `undo` reverses.

Throughout, `batch` is the `Import`, an `entry` is a `PlannedShareClass` and a `draft` is a
`PlannedFund`. "Ours" is the stored value, and "theirs" is the file's.
"""
