"""Adds two conditions to those that Playwright waits for, since Streamlit draws a page in pieces.

Until a script has ended, the last screen's elements stand beside the new ones and their buttons
are dead. Until each kind of element's code has been fetched, the layout moves under the pointer.
"""

import time
from functools import wraps
from inspect import isfunction

import pytest
from playwright.sync_api import BrowserContext, Error, Locator, LocatorAssertions, Page

from tests.support.waiting import PATIENCE_SECONDS

# Streamlit sets a fold's height only while it slides.
BEING_DRAWN = """.stApp[data-test-connection-state=CONNECTED]:is(
    :not([data-test-script-state=notRunning]),
    :has([data-testid=stSkeleton], .stExpander details[style*=height])
)"""


def wait_for_drawing(context: BrowserContext) -> None:
    """On its pages, a locator's actions and assertions wait while the page is being drawn.

    That cannot tell of a run which the server has not begun, so a test still waits for what its
    last step leads to.
    """
    context.on("page", _watch)


def act_during_drawing(context: BrowserContext) -> None:
    """For tests of what a page does with a click that comes early."""
    context.remove_listener("page", _watch)


def _watch(page: Page) -> None:
    page.add_locator_handler(page.locator(BEING_DRAWN), lambda: None)


def wait_for_one_match(patch: pytest.MonkeyPatch) -> None:
    """Playwright waits while a locator matches nothing, but gives up at once if it matches two."""
    for kind in (Locator, LocatorAssertions):
        for name, method in list(vars(kind).items()):
            if isfunction(method) and not name.startswith("_"):
                patch.setattr(kind, name, _once_unambiguous(method))


def _once_unambiguous(method):
    @wraps(method)
    def call(*arguments, **options):
        __tracebackhide__ = True
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                return method(*arguments, **options)
            except (Error, AssertionError) as error:
                # This one is raised before anything is done or compared.
                if "strict mode violation" not in str(error) or time.monotonic() > deadline:
                    raise
            time.sleep(0.05)

    return call
