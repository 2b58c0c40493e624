"""The HTTP API, on FastAPI. Each call goes through the desk of the token that makes it."""
