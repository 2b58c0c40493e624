"""What Review and receipts ask for, so as to show a document or a message's image."""

from base64 import b64encode

import pytest
from streamlit.testing.v1 import AppTest

from signoff import Desk
from signoff.config.paths import SITE
from signoff.config.settings import Settings
from signoff.desk.user import UserDesk
from signoff.engines import pages
from signoff.files import pdf
from signoff.files.pictures import Pictures
from signoff.ui.review import pictures
from signoff.ui.shell import access
from tests.support import raw_files, turn_graphs


@pytest.fixture
def desk(db, monkeypatch):
    with Desk.open(db, {"cashier": turn_graphs.cashier()}, workers=1) as desk:
        served = access.Served(desk, Settings(db=str(db), auth="none"), has_login=False)
        monkeypatch.setattr(access, "_served", served)
        yield desk


def opened(page, **query):
    app = AppTest.from_file(SITE / "app.py", default_timeout=60).switch_page(f"pages/{page}.py")
    app.query_params.update(query)
    assert not app.run().exception
    return app


def noting(calls, function, note):
    return lambda *given, **named: calls.append(note(*given, **named)) or function(*given, **named)


def test_each_document_is_asked_for_once_and_the_next_is_drawn_ahead(desk, monkeypatch):
    files = (raw_files.pdf(f"BT /F 9 Tf 20 700 Td (buy {what}) Tj ET") for what in ("tea", "rum"))
    first, second = (
        desk.wait(desk.submit("cashier", document=("a.pdf", file)).id).items[0] for file in files
    )
    asked, drawn = [], []
    asking = noting(asked, UserDesk.source_document, lambda user, item: item.id)
    monkeypatch.setattr(UserDesk, "source_document", asking)
    monkeypatch.setattr(pdf, "draw", noting(drawn, pdf.draw, lambda _, text, **rest: text))
    monkeypatch.setattr(pages, "PICTURES", Pictures())

    app = opened("review")
    pictures._BACKGROUND.submit(list).result()  # Its one thread has then done all before.
    assert (asked, drawn) == ([first.id, second.id], ["buy tea", "buy rum"])

    desk.end(first.thread_id, by="lee")
    app.query_params["item"] = second.id
    shown = " ".join(element.proto.body for element in app.run().main.get("html"))
    assert f'data-about="{second.id}"' in shown
    assert (len(asked), len(drawn)) == (2, 2)


def test_a_receipt_has_a_frame_for_each_image_of_its_conversation(desk):
    image = {"type": "image", "base64": b64encode(raw_files.image()).decode()}
    said = [{"role": "user", "content": [image]}, {"role": "user", "content": "buy this"}]
    (item,) = desk.wait(desk.submit("cashier", {"messages": said}).id).items
    app = opened("receipt", decision=desk.decide(item.id, "reply", "no", by="lee").id)
    shown = " ".join(element.proto.body for element in app.main.get("html"))
    assert f'data-key="image-{item.conversation[0]["images"][0]}"' in shown
