from contextlib import ExitStack

import pytest

from tests.support import http, ruled

TAKE_DATA = {**ruled.GRAPHS, **ruled.ODD_GRAPHS}


@pytest.fixture
def open_api(open_desk):
    """Of the rules' graphs, whose `data` a caller may set."""

    def open_api(config=None, graphs=None, workers=4, **settings):
        listed = {} if graphs else {name: {"callers_may_set": ["data"]} for name in TAKE_DATA}
        config = {"graphs": listed} | (config or {})
        desk = open_desk(graphs or TAKE_DATA, config=config, workers=workers)
        return stack.enter_context(http.serving(desk, **settings))

    with ExitStack() as stack:
        yield open_api


@pytest.fixture
def api(open_api):
    return open_api()


@pytest.fixture
def shop(api):
    return api.caller("submitter", "shop")


@pytest.fixture
def bot(api):
    return api.caller("reviewer", "bot")
