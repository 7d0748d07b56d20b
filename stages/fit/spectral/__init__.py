"""Spectral clustering on bare arrays: a sparse graph of neighbours, its eigenvectors, and k-means on their rows."""
