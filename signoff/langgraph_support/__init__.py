"""What Signoff knows of LangGraph itself: a graph's parts, its versions and its private names."""
