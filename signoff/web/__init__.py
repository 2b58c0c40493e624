"""The process that listens: the pages and /health."""
