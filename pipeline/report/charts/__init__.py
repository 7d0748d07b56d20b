"""Charts as Vega-Lite specifications. They know how to draw, and nothing of which study asks."""
