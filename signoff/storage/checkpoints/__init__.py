"""LangGraph's own tables: its checkpointer and store, and reading their rows."""
