"""The checks, each of which gives one line of the report."""
