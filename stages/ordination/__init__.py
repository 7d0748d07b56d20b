"""Maps of the objects: principal components, and classical and non-metric scaling."""
