"""The widgets for fields, and drafts of what was typed in them."""
