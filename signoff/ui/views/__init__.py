"""A value as something to read. It holds no input, and never asks the desk."""
