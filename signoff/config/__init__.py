"""What the operator sets: settings, signoff.toml, the login's tables and the log."""
