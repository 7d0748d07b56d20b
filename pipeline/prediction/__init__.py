"""Applying a stored model to new rows."""
