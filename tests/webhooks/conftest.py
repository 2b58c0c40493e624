import pytest

from tests.support.http import SECRET, Receiver


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("SHOP_SECRET", SECRET)
    with Receiver() as receiver:
        yield receiver
