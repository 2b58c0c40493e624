"""What graphs saved in the store."""
