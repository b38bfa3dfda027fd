"""From the files that users have to one tidy table.

`loading` takes the steps in order: `files` opens sheets, `readings` turns their `text` into a track for each device,
and `reference` pairs those with the reference. The result is a `colocation`.
"""
