"""Todos: the record, where it is kept, and the rules that read one from words."""
