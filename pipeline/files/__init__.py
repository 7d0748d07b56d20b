"""How a study's findings get to disk and back. `stored` describes the layout of a result folder."""
