"""Finds a Chromium for the browser tests. Run as a module, it installs one if there is none."""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

# The first has no browser around its pages, and takes a third less of the processor.
NAMES = ["chromium-headless-shell"]
NAMES += ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
ADVICE = (
    "These tests need Chromium. Install your system's chromium package, run "
    "`.venv/bin/playwright install chromium`, or set SIGNOFF_TEST_CHROMIUM to the path of one."
)


def find(playwright):
    chosen = os.environ.get("SIGNOFF_TEST_CHROMIUM")
    candidates = [chosen] if chosen else [*NAMES, playwright.chromium.executable_path]
    return next(filter(None, map(shutil.which, candidates)), None)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        if not find(playwright) and "SIGNOFF_TEST_CHROMIUM" not in os.environ:
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"])
        sys.exit(None if find(playwright) else ADVICE)
