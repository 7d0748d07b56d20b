"""Agglomerative trees: growing, cutting, measuring and ordering them."""
