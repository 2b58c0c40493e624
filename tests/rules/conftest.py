from contextlib import ExitStack

import pytest

from signoff import Desk
from tests.support.ruled import GRAPHS


@pytest.fixture
def ruled(db):
    """Opens a desk with these rules in force."""
    with ExitStack() as desks:

        def open_desk(*rules, workers=2, **config):
            config = {"rules": list(rules), **config}
            return desks.enter_context(Desk.open(db, GRAPHS, config=config, workers=workers))

        yield open_desk
