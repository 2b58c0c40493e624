"""Copies a SQLite database into an empty Postgres one, row by row and without any graph."""
