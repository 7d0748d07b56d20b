"""Judging partitions: the indices, the gap statistic, the tests of tendency and the profiles."""
