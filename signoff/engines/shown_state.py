"""The state where a question is asked, and the part of it that `show` puts on the card."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from langgraph.types import StateSnapshot

from signoff.config.signoff_toml import GraphConfig
from signoff.domain.items import Item
from signoff.domain.json_values import bounded, is_same, map_texts, to_json
from signoff.domain.secrets import Secrets

TOO_LARGE = (
    "The state that is to be shown with this is too large to show whole, so it cannot be approved "
    "or answered: the operator can take the large field out of `show` in signoff.toml."
)


def merged(levels: Iterable[Any]) -> dict[str, Any]:
    """`levels` begin with the innermost subgraph, whose fields are the ones that its node sees."""
    state: dict[str, Any] = {}
    for values in levels:
        if isinstance(values, Mapping):
            state = {str(name): value for name, value in values.items()} | state
    return state


def shown(state: Mapping[str, Any], names: Sequence[str]) -> tuple[dict[str, Any], bool]:
    """Also says whether it was cut. Cards are stored, so secrets are left out."""
    if not names:
        return {}, False
    chosen, secrets = {name: state.get(name) for name in names}, Secrets()
    secrets.learn(chosen)
    values, cut = bounded(to_json(chosen))
    return map_texts(values, secrets.hide), cut


def is_read_by(config: GraphConfig) -> bool:
    paths = [*config.subject, config.owner or ""]
    return bool(config.show) or any(path.startswith("state.") for path in paths)


def _watched(config: GraphConfig) -> list[str]:
    """The shown fields that a decision depends on."""
    return [name for name in config.show if f"state.{name}" not in config.volatile]


def written_since(snapshots: Iterable[StateSnapshot], config: GraphConfig) -> list[str]:
    """The shown fields that a parallel task has written, which no checkpoint has yet."""
    results = [t.result for each in snapshots for t in each.tasks if isinstance(t.result, dict)]
    return [name for name in _watched(config) if any(name in result for result in results)]


def differs(card: Item, item: Item, config: GraphConfig) -> bool:
    both = (name for name in _watched(config) if name in card.state and name in item.state)
    return not all(is_same(card.state[name], item.state[name]) for name in both)
