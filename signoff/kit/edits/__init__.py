"""Turning words into the values of a form's fields, by rules."""
