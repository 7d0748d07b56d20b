"""Choosing among solutions."""
