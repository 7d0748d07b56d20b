"""Dissimilarities between objects: the metrics, and the one type that serves them."""
