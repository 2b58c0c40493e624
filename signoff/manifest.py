"""The parts of a langgraph.json that Signoff reads."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from signoff.errors import InvalidInput


class Listing(BaseModel):
    """One value of `graphs`. All but `path` and `description` are Signoff's own."""

    path: str
    title: str | None = None
    description: str | None = None
    examples: list[str] = []
    document: str | None = None


class _Index(BaseModel):
    embed: str
    dims: int
    fields: list[str] | None = None


class _Store(BaseModel):
    index: _Index | None = None


class Manifest(BaseModel):
    graphs: dict[str, str | Listing]
    dependencies: list[str] = []
    env: str | dict[str, Any] | None = None
    store: _Store | None = None


def read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"Cannot read {path}: save it as UTF-8.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{part}: " for part in fault["loc"][:2])
        said = f"{path} is not a valid langgraph.json ({where}{fault['msg']})."
        raise InvalidInput(said) from None
