import pytest

everywhere = pytest.mark.parametrize("side", ["sqlite", "postgres", "server"])
"""For a test of the contract, which holds wherever the threads live."""

both_databases = pytest.mark.parametrize("side", ["sqlite", "postgres"])
