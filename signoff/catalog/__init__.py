"""From langgraph.json to loaded graphs."""
