"""Where app.py, pages/ and the bundled graphs are: inside a wheel, or beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

SITE = _PACKAGE / "_site" if (_PACKAGE / "_site").is_dir() else _PACKAGE.parent
STATIC = _PACKAGE / "ui" / "static"
