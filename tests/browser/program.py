"""Leaves the threads of own_graphs.py as plain LangGraph would, and opens them for review."""

import copy
from uuid import uuid4

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import StateGraph
from playwright.sync_api import expect

from tests.browser import own_graphs
from tests.browser.driving import on_screen
from tests.support.flows import World
from tests.support.waiting import until

ASKED = {"messages": [{"role": "user", "content": "Pay Acme 40, then tell kim."}]}
ALL = dict.fromkeys(["allow_accept", "allow_edit", "allow_respond", "allow_ignore"], True)


class Program:
    """The other team's program, and a reviewer's tab beside it."""

    def __init__(self, folder, world, page, desk):
        self.folder, self.world, self.page, self.desk = folder, World(world), page, desk

    def leave(self, name, given=ASKED, **options):
        """Runs a graph until it waits, and gives its first item, if it has one."""
        graph, self.thread = getattr(own_graphs, name), uuid4().hex
        graph = graph.compile() if isinstance(graph, StateGraph) else copy.copy(graph)
        configurable = {"thread_id": self.thread, "world": str(self.world.folder)}
        self.graph, self.config = graph, {"configurable": configurable}
        with SqliteSaver.from_conn_string(str(self.folder / "signoff.db")) as graph.checkpointer:
            graph.invoke(given, self.config | {"metadata": {"graph_id": name}}, **options)
        self.desk.refresh()
        return next(iter(self.desk.thread(self.thread).items), None)

    def review(self, name, given=ASKED):
        return self.open(self.leave(name, given))

    def open(self, item):
        self.page.goto(f"/review?item={item.id}")
        on_screen(self.page, item)
        expect(self.page.locator(".stForm [data-testid=stSkeleton]")).to_have_count(0)
        return item

    def ask(self, payload, schema=None):
        return self.review("ask", {"payload": payload, "schema": schema})

    def follow(self, item):
        """Opens the thread's next question."""
        after = until(lambda: [i for i in self.desk.thread(self.thread).items if i.id != item.id])
        return self.open(after[0])

    def effects(self, status="done"):
        until(lambda: self.desk.thread(self.thread).status == status)
        return self.world.effects()

    def tool_results(self):
        messages = self.desk.thread(self.thread).values["messages"]
        return [(m.status, m.content) for m in messages if m.type == "tool"]


def request(args, description=None, config=ALL):
    action = {"action": "ship", "args": args}
    return [{"action_request": action, "config": config, "description": description}]


def choose(page, number, choice):
    page.locator(f".st-key-call-{number}").get_by_text(choice, exact=True).click()


def main(page):
    return page.locator(".stMain")
