"""An import, step by step.

`sources` reads files as records. `plans` works out what they would change: `identity` finds each
one's share class, `precedence` withholds what must not apply, and `grouping` makes funds of them.
`staging` writes that unseen, and `application` publishes it. `edits` is what `undo` takes back.
"""
