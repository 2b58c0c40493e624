"""The parts of a langgraph.json that Signoff reads."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from signoff.domain.declared_views import View
from signoff.errors import InvalidInput
from signoff.records.store import RecordKind


class Listing(BaseModel):
    """One value of `graphs`. All but `path` and `description` are Signoff's own."""

    path: str
    title: str | None = None
    description: str | None = None
    examples: list[str] = []
    document: str | None = None
    view: View | None = None
    records: list[RecordKind] = []


class _Index(BaseModel):
    embed: str
    dims: int
    fields: list[str] | None = None


class _Section(BaseModel):
    """It says how data is kept, so a key that Signoff does not know cannot be passed over."""

    model_config = ConfigDict(extra="allow")

    def ignored(self) -> Iterator[str]:
        yield from (key for key, value in (self.model_extra or {}).items() if value is not None)


class _Persisted(_Section):
    path: str | None = None
    ttl: dict[str, Any] | None = None

    def ignored(self) -> Iterator[str]:
        if self.ttl and self.ttl.get("default_ttl") is not None:
            yield "ttl"
        yield from super().ignored()


class _Store(_Persisted):
    index: _Index | None = None


class _Serde(_Section):
    allowed_msgpack_modules: list[list[str]] | bool | None = None
    allowed_json_modules: list[list[str]] | bool | None = None
    pickle_fallback: bool = False


class _Checkpointer(_Persisted):
    backend: str = "default"
    serde: _Serde | None = None

    def ignored(self) -> Iterator[str]:
        if self.backend not in ("default", "custom"):
            yield "backend"
        yield from super().ignored()
        yield from (f"serde.{key}" for key in (self.serde.ignored() if self.serde else ()))


class Manifest(BaseModel):
    graphs: dict[str, str | Listing]
    dependencies: list[str] = []
    env: str | dict[str, Any] | None = None
    store: _Store | None = None
    checkpointer: _Checkpointer | None = None
    encryption: Any = None

    def unsupported(self) -> list[str]:
        """The keys about keeping data that Signoff cannot follow."""
        sections = {"checkpointer": self.checkpointer, "store": self.store}
        return [f"{name}.{key}" for name, s in sections.items() if s for key in s.ignored()]


def read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"Cannot read {path}: save it as UTF-8.") from None
    except ValidationError as error:
        # A listing may be a path alone, so each of its faults comes with "should be a string".
        fault = max(error.errors()[:2], key=lambda each: len(each["loc"]))
        place = [*fault["loc"][:2], *fault["loc"][3:]] if "Listing" in fault["loc"] else []
        where = "".join(f"{part}: " for part in place or fault["loc"][:2])
        said = f"{path} is not a valid langgraph.json ({where}{fault['msg']})."
        raise InvalidInput(said) from None
