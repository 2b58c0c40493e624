"""The public demo: a private sandbox for each visitor, its samples and its tour."""
