"""What is particular to Postgres. It needs the `postgres` extra."""
