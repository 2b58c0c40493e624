"""Whatever can be approved is on the page, in every format and at any size."""

import html
import json
import re
from dataclasses import replace
from itertools import count
from random import Random
from typing import Any, TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from signoff import Desk
from signoff.config.settings import Settings
from signoff.domain.declared_views import View
from signoff.domain.messages import conversation
from signoff.ui.base import readable
from signoff.ui.shell import access, shell
from signoff.ui.views import item_view
from tests.ui.forms import tables
from tests.ui.test_exact_text import item
from tests.ui.test_questions import Review

FORMATS = ["plain", "typed", "choice", "kit", "kit-changes", "call", "calls", "inbox"]
FORMATS += ["declared", "breakpoint"]
MARK = re.compile(r"q\d+z|7\d{6}")
NAMES = ["id", "user_id", "contexts", "trails", "position", "a_b", "A b", "type", "name", "body"]
ALLOWED = {"allow_accept": True, "allow_edit": True}
ANSWERS = {"proposal": "order", "approve": True, "edit": "$data", "cancel": False}


class Maker:
    """Each text, number and made-up key has a mark that nothing else has."""

    def __init__(self, seed):
        self.random, self.marks, self.room = Random(seed), count(), 2600
        self.long = [5000, 9000]

    def mark(self):
        return f"q{next(self.marks)}z"

    def text(self):
        words = self.random.choice([0] * 12 + [20, 50, 5000])
        words = self.long.pop() if words > 50 and self.long else min(words, 50)
        return self.mark() + " word" * words + self.mark()

    def size(self):
        size = self.random.choice([1, 2, 3, 4, 5, 45, 170, 420] if self.room > 0 else [1])
        self.room -= size
        return size

    def value(self, depth):
        kind = self.random.choice("tttnlrrs" if depth < 9 and self.room > 0 else "tn")
        if kind in "tn":
            return self.text() if kind == "t" else 7_000_000 + next(self.marks)
        if kind == "r":
            return self.record(depth + 1)
        make = self.record if kind == "s" else self.value
        return [make(depth + 1) for _ in range(self.size())]

    def record(self, depth=0):
        names = [self.mark() for _ in range(self.size())]
        names[:0] = self.random.sample(NAMES, self.random.randrange(4))
        if self.random.random() < 0.1:
            names.append("long " * 50 + self.mark())
        return {name: self.value(depth) for name in names}

    def schema(self, value):
        """It makes some fields read-only, at any depth."""
        fixed = {"readOnly": self.random.random() < 0.2}
        if isinstance(value, dict):
            return fixed | {"properties": {key: self.schema(v) for key, v in value.items()}}
        return fixed | ({"items": self.schema(value[0])} if isinstance(value, list) else {})

    def call(self, **more):
        return {"args": self.record(), self.mark(): self.text(), **more}

    def asking(self, format):
        """The graph, its input, and the part of that which must be shown."""
        data, schema = self.record(), None
        payload = {"question": self.text(), self.mark(): self.text(), "order": data}
        if format == "typed":
            schema = {"type": "object", "properties": {"order": self.schema(data)}}
        elif format == "choice":
            payload |= {"data": self.record(), "options": ["approve", "edit", self.text()]}
        elif format.startswith("kit"):
            payload = {"signoff": 1, "title": self.text(), "subject": self.text(), "data": data}
            payload |= {"description": self.text(), self.mark(): self.text()}
            payload["before"] = [self.text()]
            if format == "kit-changes":
                payload["before"] = dict([*data.items()][::2]) | self.record()
        elif format in ("call", "calls"):
            size = 1 if format == "call" else self.random.choice([2, 21, 120])
            calls = [self.call(name="pay", description=self.text()) for _ in range(size)]
            allowed = {"action_name": "pay", "allowed_decisions": ["approve", "edit"]}
            payload = {"action_requests": calls, "review_configs": [allowed], "why": self.text()}
        elif format == "inbox":
            request = {"action_request": self.call(action="a " * 60 + self.mark())}
            payload = [request | {"config": ALLOWED, "description": self.text()}]
        marks = set(MARK.findall(str(payload)))
        if format.startswith("kit"):
            payload["schema"] = self.schema(data)
        graph = format if format in ("declared", "breakpoint") else "ask"
        return graph, {"payload": payload, "schema": schema}, marks


class Asking(TypedDict):
    payload: Any
    schema: Any
    answer: Any
    messages: list


def ask(state):
    more = {"response_schema": state["schema"]} if state["schema"] else {}
    return {"answer": interrupt(state["payload"], **more)}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    builder = StateGraph(Asking).add_node(ask).add_edge(START, "ask")
    graphs = dict.fromkeys(["ask", "declared"], builder)
    graphs["breakpoint"] = builder.compile(interrupt_before=["ask"])
    config = {"graphs": {"declared": {"questions": {"ask": ANSWERS}}}}
    with Desk.open(tmp_path_factory.mktemp("whole") / "signoff.db", graphs, config=config) as desk:
        yield desk


@pytest.fixture
def page(desk, monkeypatch):
    page = Review(desk)
    served = access.Served(desk, Settings(db="unused", auth="none"), has_login=False)
    monkeypatch.setattr(access, "_served", served)
    monkeypatch.setattr(shell, "user", page.user)
    yield page
    for each in desk.waiting(limit=100):
        desk.end(each.thread_id, by="the test")


def marks_in(words):
    return set(MARK.findall(html.unescape(words).lower()))


def drawn(page):
    """The markup, and each box with its label."""
    main = page.app.main
    boxes = [f"{each.label} {each.value}" for each in (*main.text_input, *main.text_area)]
    for table in tables(main):  # Without its cells' positions, which are not shown.
        boxes.append(re.sub(r', "\d+"\]', "]", json.dumps(table.described, ensure_ascii=False)))
    return " ".join([page.words, *boxes, *(each.label for each in (*main.button, *main.expander))])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("format", FORMATS)
def test_every_part_of_a_payload_is_on_its_card_and_its_receipt(page, format, seed):
    graph, input, marks = Maker(f"{format} {seed}").asking(format)
    (asked,) = page.desk.wait(page.desk.submit(graph, input).id).items
    assert not asked.held

    page.visit("review", item=asked.id)
    assert marks - marks_in(drawn(page)) == set()
    to_read = item_view.proposal(asked).markup + asked.title + asked.subject + str(asked.options)
    assert marks - marks_in(to_read) == set()


def test_a_conversation_is_on_the_card_with_its_first_message_and_all_of_each(page):
    maker = Maker(0)
    earlier = {"name": "look", "id": "1", "args": {f"a{n}": maker.text() for n in range(9)}}
    messages = [{"role": "assistant", "content": "", "tool_calls": [earlier]}]
    messages += [{"role": "user", "content": maker.text()} for _ in range(60)]
    input = {"payload": "Go on?", "schema": None, "messages": messages}
    (asked,) = page.desk.wait(page.desk.submit("ask", input).id).items

    page.visit("review", item=asked.id)
    assert marks_in(str(messages)) <= marks_in(page.words)
    assert "Show 41 earlier messages" in page.words


def test_a_conversation_too_long_to_store_says_what_it_lacks_and_where_that_is():
    messages = [("user", "first"), *[("tool", "x" * 150_000)] * 2, ("assistant", "y" * 400_000)]
    note, _, cut, newest = (turn["text"] for turn in conversation({"messages": messages}))
    assert "The thread's page has 1 earlier message" in note
    assert "The thread's page has the other 50,000 characters" in cut
    assert len(newest) == 400_000


def test_a_breakpoint_is_held_if_its_newest_message_cannot_be_shown_whole(desk):
    messages = [{"role": "assistant", "content": " " * 500_000 + "DROP TABLE orders"}]
    (asked,) = desk.wait(
        desk.submit("breakpoint", {"payload": 1, "schema": None, "messages": messages}).id
    ).items
    assert (asked.held_for, asked.actions) == ("size", ["cancel"])


def test_the_largest_value_takes_few_elements_and_leaves_a_short_field_in_view():
    rows = [{f"c{column}": [column] * 3 for column in range(50)} for _ in range(100)]
    markup = readable.draw({"a": rows, "b": rows, "c": rows, "amount": 9000}).markup
    assert markup.count("</") < 3 * readable.MAX_ELEMENTS
    assert markup.count("C49") == 300
    assert markup.endswith("9000</span></dd></dl>")


def test_each_difference_of_a_question_that_is_asked_again_is_shown():
    changed = [{"name": f"f{n}", "was": f"q{n}z", "now": 7_000_000 + n} for n in range(300)]
    drawn = item_view.proposal(replace(item("Pay?"), changed=changed))
    assert marks_in(drawn.markup) == marks_in(str(changed))


def test_a_folded_tail_says_how_much_it_holds():
    markup = readable.draw([{"n": n} for n in range(250)]).markup
    assert "<summary>Show the other 150 of 250 rows</summary>" in markup


def kit(data, **more):
    return item({"signoff": 1, "title": "Pay", "data": data, **more})


@pytest.mark.parametrize(
    ("asked", "fits"),
    [
        (kit({"to": "Ann", "amount": 5}), True),
        (kit({"to": "Ann", "amount": 5}, before={"to": "Ann", "amount": 4}), True),
        (kit({"sql": "SELECT 1; " * 300}), False),
        (kit({"rows": list(range(101))}), False),
        (kit({"body": "\n" * 100 + "DROP"}), False),
        (kit({"body": "same " * 60 + "new"}, before={"body": "same " * 60 + "old"}), False),
        (kit({"to": "Ann"}, description="Mind this. " * 300), False),
    ],
)
def test_bulk_takes_only_what_is_short_and_not_folded(asked, fits):
    assert item_view.fits_in_bulk(asked) is fits


def test_a_read_only_field_is_in_view_unless_it_is_a_generated_id(page):
    fixed = {name: {"readOnly": True} for name in ("account_id", "id")}
    data = {"account_id": "DE89 3704", "id": "9b2e1c1e-7d5e-4b0c-a0a1-3f6f0c1d2e3f", "amount": 5}
    payload = {"signoff": 1, "data": data, "schema": {"properties": fixed}}
    (asked,) = page.desk.wait(
        page.desk.submit("ask", {"payload": payload, "schema": None}).id
    ).items
    page.visit("review", item=asked.id)

    in_view = re.sub("<details.*?</details>", "", page.words)
    assert data["account_id"] in in_view
    assert data["id"] in page.words and data["id"] not in in_view
    card = item_view.proposal(asked).markup
    assert item_view.fits_in_bulk(asked) and data["id"] in card
    assert data["id"] not in re.sub("<details(?![^>]* open=).*?</details>", "", card)


@pytest.mark.parametrize(
    ("id", "is_in_view"), [("INV-7", True), ("inv_9b2e1c1e-7d5e-4b0c-a0a1-3f6f0c1d2e3f", False)]
)
def test_a_view_among_others_folds_only_generated_ids(id, is_in_view):
    card = item_view.proposal(kit({"id": id, "to": "Ann"}), View(title=["{to}"], id="id")).markup
    assert id in card
    assert (id in re.sub("<details(?![^>]* open=).*?</details>", "", card)) is is_in_view


def test_a_step_of_several_warns_of_cancel_even_if_its_graph_does_not():
    step = {"interim": True, "progress": {"step": 1, "of": 3}}
    assert item_view.on_cancel(kit({})) is None
    assert item_view.on_cancel(kit({}, **step)) == item_view.STEP_OF_SEVERAL
    assert item_view.on_cancel(kit({}, on_cancel="It is shredded.", **step)) == "It is shredded."
