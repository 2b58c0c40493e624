"""Reading replies and edits by rules, in four languages."""
