"""The answer as text for a terminal. Each kind of study has a module with `render`."""
