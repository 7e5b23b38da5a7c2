"""What curation and benchmarks agree on: schemas, the workspace, Parquet files and pictures."""
