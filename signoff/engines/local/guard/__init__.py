"""Sees to it that an answer reaches only the question that the reviewer saw."""
