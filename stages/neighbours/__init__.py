"""Nearest neighbours and minimum spanning trees under any dissimilarity, exact and with no n × n matrix."""
