"""The process that listens: the pages, the HTTP API and /health."""
