"""Each judges some lines of the report."""
