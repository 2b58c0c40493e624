"""Carrying out jobs on real graphs, and the workers that do it."""
