"""Biclustering: blocks of cases that are alike on some of the variables, and their diagnostics."""
