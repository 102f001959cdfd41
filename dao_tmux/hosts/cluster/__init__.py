"""Runs turns on the workers of a Dask cluster. Dask does the scheduling."""
