from base64 import b64encode

import pytest
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel

from signoff import Desk, InvalidInput, NotFound
from signoff.kit import Reading, review_graph
from tests.support.raw_files import image

PNG = b64encode(image()).decode()
URL = f"data:image/png;base64,{PNG}"


class Note(BaseModel):
    words: str


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    def ask(state):
        interrupt("Send it?")

    asking = StateGraph(MessagesState).add_node(ask).set_entry_point("ask")
    graphs = {"asking": asking, "stopping": asking.compile(interrupt_before=["ask"])}
    graphs["kit"] = review_graph(Note, print, extract=lambda text, case: Reading({"words": text}))
    with Desk.open(tmp_path_factory.mktemp("images") / "signoff.db", graphs, workers=1) as desk:
        yield desk


def asked(desk, block, graph="asking"):
    messages = [{"role": "user", "content": [block]}]
    return desk.wait(desk.submit(graph, {"messages": messages}).id).items[0]


@pytest.mark.parametrize(
    ("graph", "block"),
    [
        ("asking", {"type": "image", "base64": PNG, "mime_type": "image/png"}),
        ("asking", {"type": "image", "source_type": "base64", "data": PNG}),
        ("asking", {"type": "image", "source": {"type": "base64", "data": PNG}}),
        ("asking", {"type": "input_image", "image_url": URL}),
        ("asking", {"type": "text", "text": URL}),
        ("stopping", {"type": "image_url", "image_url": {"url": URL}}),
    ],
)
def test_an_image_is_read_from_the_checkpoint_and_is_not_in_the_item(desk, graph, block):
    item = asked(desk, block, graph)
    [turn] = item.conversation
    picture = desk.as_user("lee").message_image(item.thread_id, *turn["images"])
    assert (turn["text"], picture.width, picture.height) == ("(image)", 60, 40)
    assert PNG[:40] not in repr(vars(item))


def test_the_kits_card_names_an_image_in_its_source_and_does_not_hold_it(desk):
    item = asked(desk, {"type": "text", "text": f"See {URL}"}, "kit")
    picture = desk.as_user("lee").message_image(item.thread_id, *item.source_images)
    assert (item.source, picture.width) == ("See (image)", 60)
    assert PNG[:40] not in repr(vars(item))


def test_an_address_is_text(desk):
    item = asked(desk, {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}})
    said = "(image at https://example.com/a.png, not fetched)"
    assert item.conversation == [{"role": "user", "text": said}]


def test_an_svg_is_not_drawn_and_no_thread_leads_to_anothers_image(desk):
    user, svg = desk.as_user("lee"), b64encode(b"<svg/>").decode()
    item = asked(desk, {"type": "image", "base64": svg, "mime_type": "image/svg+xml"})
    with pytest.raises(InvalidInput, match="not really a PNG"):
        user.message_image(item.thread_id, *item.conversation[0]["images"])
    other = asked(desk, {"type": "image", "base64": PNG})
    user.message_image(other.thread_id, *other.conversation[0]["images"])
    with pytest.raises(NotFound):
        user.message_image(item.thread_id, *other.conversation[0]["images"])
