"""Follows Python code with values that are only partly known. Nothing is run."""
