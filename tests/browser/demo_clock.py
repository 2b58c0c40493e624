"""Streamlit's command, with a clock for the demo that stands still until a test moves it.

It reads as many minutes as the file that DEMO_CLOCK names has bytes.
"""

import os
from functools import partialmethod
from pathlib import Path

from streamlit.web.cli import main

from signoff.demo.pool import SandboxPool


def clock() -> float:
    return 60 * Path(os.environ["DEMO_CLOCK"]).stat().st_size


if __name__ == "__main__":
    SandboxPool.__init__ = partialmethod(SandboxPool.__init__, clock=clock)
    main(prog_name="streamlit")
