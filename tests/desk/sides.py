import pytest

everywhere = pytest.mark.parametrize("side", ["sqlite", "postgres", "server"])
"""For a test of the contract, which holds wherever the threads live."""

both_databases = pytest.mark.parametrize("side", ["sqlite", "postgres"])

thoroughly_on_postgres = pytest.mark.parametrize(
    "side", ["sqlite", pytest.param("postgres", marks=pytest.mark.thorough)]
)
