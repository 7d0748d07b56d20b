"""The kinds of study. Each is a module with `conduct` and `outline`, named after its table of settings."""
