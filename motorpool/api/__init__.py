"""The public functions. Each takes `workspace`, a folder, as the command takes `-w`.

Those that read manifests first bring them up to date, so that no result rests on an old label.
`**model` takes the keys of a study's `[model]` table.
"""
