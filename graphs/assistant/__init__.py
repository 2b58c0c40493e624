"""The agent's tools, and the rules that stand in for a model."""
