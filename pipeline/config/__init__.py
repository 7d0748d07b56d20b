"""From an analysis file, flags and keywords to settings and recipes. It loads no numerical library."""
