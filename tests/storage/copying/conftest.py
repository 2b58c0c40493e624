import shutil

import pytest

from signoff.config.paths import SITE


@pytest.fixture
def released(db):
    """Puts one of the databases that earlier versions made in the place of `db`."""
    return lambda name: shutil.copy(SITE / f"tests/release/databases/{name}.sqlite", db)
