"""A review inbox for LangGraph."""
