"""Documents kept beside a model, with their mixtures, in one Parquet file.

`writing` makes the file, `queries` reads it, and `answers` and `trend_answers` are what a query gives.
"""
