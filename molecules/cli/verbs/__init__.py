"""A module for each verb, with `add_arguments(parser)` and `run(args)`.

They import what is slow inside `run`, so that `--help` and a mistyped flag answer at once.
"""
