"""Fitting: k-means, partitioning around medoids and the hierarchical linkages."""
