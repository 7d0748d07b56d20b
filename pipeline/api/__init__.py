"""What `run`, `plan`, `load` and `verify` do and return."""
