"""Documents and sheets in, CSV and JSON Lines out."""
