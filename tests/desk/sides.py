import pytest

both_sides = pytest.mark.parametrize("side", ["local", "server"])
"""For a test of the contract, which holds wherever the threads live."""
