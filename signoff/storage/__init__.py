"""Signoff's tables, the checkpointer, the store and the locks. The only SQL is here."""
