"""What every page starts with: access, the login, the sidebar and the demo's banner."""
