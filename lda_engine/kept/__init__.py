"""Documents kept beside a model, with their mixtures, in one Parquet file.

`writing` makes the file, `queries` reads it, and `answers` is what a query gives.
"""
