"""What is computed: plain typed functions that know nothing of dask, the cache or files."""
