"""The answers to suggest for a graph's plain questions, tried on those that it asked."""

from signoff.check.walk import Walk
from signoff.config import toml_writer
from signoff.domain.items import Item
from signoff.domain.words import one_line
from signoff.errors import InvalidAnswer
from signoff.formats import comparing, declared
from signoff.node_analysis import GraphCode
from signoff.node_analysis.suggesting import NOT_FOLLOWED, Suggestion, as_toml, suggestions

_MISFIT = "those that were read from its code do not fit the question that it asked"


def answers(graph: str, code: GraphCode | None, walk: Walk) -> str | None:
    in_force = walk.config.questions
    found = {each.node: each for each in suggestions(code, but=in_force)}
    plain = [item for item in walk.items if item.traits.node_reads_answer]
    remarks = []
    for node in dict.fromkeys(item.node for item in plain):
        asked = [item for item in plain if item.node == node]
        if node in in_force:
            said = one_line(asked[0].notice or "", 400)
            remarks.append(f"# {toml_writer.key(node)}: {toml_writer.value(said)[1:-1]}")
        elif node not in found:
            found[node] = Suggestion(node, why_not=NOT_FOLLOWED)
        elif not any(_fits(found[node], item) for item in asked):
            found[node] = Suggestion(node, why_not=_MISFIT)
    return "\n\n".join(filter(None, [as_toml(graph, found.values()), *remarks])) or None


def _fits(suggestion: Suggestion, item: Item) -> bool:
    """A schema that came with the question may ask for more than the node reads."""
    if (declaration := suggestion.declaration) is None:
        return True
    if declared.misfit(declaration, payload := comparing.asked(item)):
        return False
    question = declared.declare(item, payload, declaration)
    try:
        for action in {*question.actions} - {"edit"}:
            declared.answer(question, action, None, None, "check")
    except InvalidAnswer:
        return False
    return True
