"""Who may decide, and when a decision may run."""
