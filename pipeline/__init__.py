"""What is run: settings become a dask graph, and the graph a result."""
