"""Threads in the desk's own database, whose graphs run in this process."""
