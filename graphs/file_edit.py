"""For the samples only: asks about a given edit as an agent's `edit_file` tool would.

No model writes the edit, and the files are only texts in the state.
"""

from typing import Annotated, Any, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import interrupt

TOOL = "edit_file"
ARGUMENTS = ["file_path", "old_string", "new_string"]
SCHEMA = {"properties": {name: {"type": "string"} for name in ARGUMENTS}, "required": ARGUMENTS}


class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    files: dict[str, str]
    edit: dict[str, Any]
    phase: str
    answer: str


def edit_file(state: State) -> State:
    # The request and the answer are those of LangChain's HumanInTheLoopMiddleware.
    decisions = ["approve", "edit", "reject"]
    allowed = {"action_name": TOOL, "allowed_decisions": decisions, "args_schema": SCHEMA}
    request = {"name": TOOL, "args": state["edit"]}
    answered = interrupt({"action_requests": [request], "review_configs": [allowed]})
    (decision,) = answered["decisions"]
    if decision["type"] not in ("approve", "edit"):
        return {"phase": "cancelled", "answer": "Cancelled, so the file is as it was."}
    edit = decision.get("edited_action", request)["args"]
    path, old, new = (edit[name] for name in ARGUMENTS)
    content = state["files"].get(path, "")
    if not old or content.count(old) != 1:
        answer = "Nothing was edited, since the file does not have the old text exactly once."
        return {"phase": "answered", "answer": answer}
    files = state["files"] | {path: content.replace(old, new)}
    return {"files": files, "phase": "answered", "answer": f"Edited the pretend file {path}."}


graph = StateGraph(State).add_node(edit_file).add_edge(START, "edit_file").compile()
