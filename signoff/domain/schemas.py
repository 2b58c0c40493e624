"""Following `$ref` in a JSON Schema, and checking values against one. Nothing is ever fetched.

The libraries are imported on first use, since the kit and the command must start quickly.
"""

from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]


def target(reference: str, root: Schema) -> dict[str, Any]:
    """What a `$ref` points to within `root`. It is empty if that is missing, or elsewhere."""
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable

    resolver = Registry().resolver_with_root(Resource.opaque(root))
    try:
        found = resolver.lookup(reference).contents
    except (Unresolvable, TypeError, ValueError):  # The last two: a path through a plain value.
        return {}
    return dict(found) if isinstance(found, Mapping) else {}


def followed(schema: Schema, root: Schema) -> dict[str, Any]:
    """With what its `$ref` points to in that key's place. Its own keys win."""
    own = dict(schema)
    return target(str(own.pop("$ref")), root) | own if "$ref" in own else own


def validator(root: Schema) -> Any:
    from jsonschema import Draft202012Validator
    from referencing import Registry

    formats = Draft202012Validator.FORMAT_CHECKER
    return Draft202012Validator(root, registry=Registry(), format_checker=formats)
