"""LangChain's real agent and middleware, on a scripted model."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.types import interrupt

from signoff.catalog.catalog import Catalog
from tests.support import flows, hazards
from tests.support.flows import World, line
from tests.support.versions import if_supported

PAY = ("pay", {"to": "Acme", "amount": 40, "urgent": True})
MAIL = ("mail", {"to": ["kim"], "text": "Paid"})


class Scripted(BaseChatModel):
    """Makes each turn's calls in order. It counts its turns in the messages, so it can restart."""

    turns: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        turn = sum(isinstance(message, AIMessage) for message in messages)
        calls = [
            {"name": name, "args": args, "id": f"call-{turn}-{n}"}
            for n, (name, args) in enumerate(self.turns[turn] if turn < len(self.turns) else [])
        ]
        message = AIMessage("" if calls else "Done.", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


@tool
def pay(to: str, amount: int, urgent: bool = False) -> str:
    """Pay someone."""
    World.current().do("pay", to, amount, urgent)
    return "Paid."


@tool
def mail(to: list[str], text: str) -> str:
    """Send a mail."""
    World.current().do("mail", to, text)
    return "Sent."


def agent(*turns, mode="batched", allowed=None):
    rule = {"allowed_decisions": allowed} if allowed else True
    gate = HumanInTheLoopMiddleware(
        {"pay": rule, "mail": True}, **if_supported(interrupt_mode=mode)
    )
    return create_agent(Scripted(turns=list(turns)), [pay, mail], middleware=[gate])


def unguarded(*turns, **options):
    return create_agent(Scripted(turns=list(turns)), [pay, mail], **options)


def delegating(helper):
    """An agent whose tool runs another, which LangGraph cannot see from outside."""

    @tool
    def delegate() -> str:
        """Hand the bill to the helper."""
        return helper.invoke({"messages": ["Pay Acme"]})["messages"][-1].content

    return create_agent(Scripted(turns=[[("delegate", {})]]), [delegate])


def inbox_style():
    """Asks twice in one node, as graphs written for Agent Inbox do."""
    config = dict.fromkeys(["allow_accept", "allow_edit", "allow_respond", "allow_ignore"], True)

    def review(state):
        for action, (name, args) in [(pay, PAY), (mail, MAIL)]:
            (answer,) = interrupt(
                [{"action_request": {"action": name, "args": args}, "config": config}]
            )
            if answer["type"] in ("accept", "edit"):
                action.invoke(answer["args"]["args"])

    return line(review=review)


def graphs():
    modes = {mode: agent([PAY], [MAIL], mode=mode) for mode in ("batched", "per_call")}
    return modes | {"inbox": inbox_style()}


def served():
    """The graphs of the test server."""
    bundled = {"upsert_trail": Catalog(None)["upsert_trail"].graph}
    return flows.graphs() | graphs() | hazards.served() | bundled
