import hashlib
import io
from base64 import b64decode, b64encode

from PIL import Image
from playwright.sync_api import expect

from tests.browser.driving import answers, button, field, on_screen, review
from tests.support.raw_files import image, joined, pdf

MARKUP = "<img src=x onerror=alert(1)>"
# In one step, since the page may move between two.
PLACES = "box => [box, box.parentElement].map((each) => each.getBoundingClientRect().toJSON())"


def written(*lines, **page):
    drawn = (f"BT /F 12 Tf 60 {700 - 60 * n} Td ({line}) Tj ET " for n, line in enumerate(lines))
    return pdf("".join(drawn), **page)


def ask(desk, content, name="bill.pdf", **data):
    question = {"action_request": {"action": "pay", "args": data}, "config": {"allow_edit": True}}
    question["config"] |= {"allow_accept": True, "allow_respond": False, "allow_ignore": False}
    thread = desk.submit("ask", {"question": question}, document=(name, content))
    return desk.wait(thread.id).items[0]


def assert_box_holds_the_ink(frame):
    """As the browser has laid them out: the page has one word, and the box is tight around it."""
    box = frame.locator(".so-in-focus")
    expect(box).to_be_in_viewport()
    inner, outer = box.evaluate(PLACES)
    page = Image.open(io.BytesIO(b64decode(frame.locator("img").get_attribute("src")[23:])))
    ink = page.convert("L").point(lambda grey: 255 * (grey < 128)).getbbox()
    left, top, right, bottom = (side * outer["width"] / page.width for side in ink)
    x, y = inner["x"] - outer["x"], inner["y"] - outer["y"]
    gaps = [left - x, top - y, x + inner["width"] - right, y + inner["height"] - bottom]
    assert all(0 <= gap < 16 for gap in gaps), gaps


def test_focus_leads_to_the_box_on_a_turned_or_cropped_page_and_typing_is_kept(page, desk):
    turned, cropped = written("Acme", rotated=90), written("1,250.00", cropped=(40, 400, 290, 760))
    content = joined(written("Cover"), pdf("", pages=20), turned, cropped)
    item = ask(desk, content, payee="Acme", amount=1250, memo="Rent")
    review(page, item)

    field(page, "Memo").fill("Typed before paging")
    expect(page.locator(".so-place")).to_contain_text("Memo has no box")
    for label, index in (("Amount", 22), ("Payee", 21)):
        field(page, label).focus()
        expect(page.locator(".so-place")).to_have_text(f"{label} is boxed on page {index + 1}.")
        assert_box_holds_the_ink(page.locator(f"[data-key=page-{index}]"))
    page.locator(".so-pages").evaluate("pages => pages.scrollTo(0, 0)")
    button(page, "Next page").click()
    expect(page.locator(".so-page-number")).to_have_text("2 / 23")
    expect(page.get_by_alt_text("Page 2 of 23")).to_be_visible()
    assert page.locator(".so-page img").count() < 8

    on_screen(page, item)
    button(page, "Approve with changes").click()
    [[answer]] = answers(desk, item)
    assert answer["args"]["args"]["memo"] == "Typed before paging"

    page.goto(f"/receipt?decision={desk.as_user('lee').decision_on(item.id).id}")
    expect(page.get_by_text(hashlib.sha256(content).hexdigest())).to_be_visible()
    page.get_by_text("Document: ").click()
    with page.expect_download() as saved:
        expect(page.get_by_alt_text("Page 1 of 23")).to_be_visible()
        button(page, "Download the document").click()
    assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == (
        "bill.pdf",
        content,
    )


def test_two_visitors_draw_pages_at_once_and_a_files_words_stay_text(page, tab, desk, server):
    name = "&lt;b&gt;![x](y).pdf"
    items = [ask(desk, written(MARKUP, who, pages=2), name, payee=who) for who in ("Kim", "Sam")]
    visits = list(zip((page, tab), items, strict=True))
    for visitor, item in visits:
        visitor.goto(f"{server.url}/review?item={item.id}", wait_until="commit")
    first = [visitor.get_by_alt_text("Page 1 of 2").get_attribute("src") for visitor, _ in visits]
    user = desk.as_user("lee")
    assert first == [user.page_picture(item.thread_id, 0).url for item in items]
    assert first[0] != first[1]

    expect(page.locator(".so-file-name")).to_have_text(name)
    button(page, "Show the text").click()
    expect(page.locator(".so-document .so-source")).to_contain_text(MARKUP)
    expect(page.locator(".so-document .so-source")).to_be_visible()
    expect(page.locator(".so-document img:not([src^='data:image/jpeg'])")).to_have_count(0)


def test_a_messages_image_is_shown_and_what_cannot_be_gets_a_sentence(page, desk, server):
    refused = {
        "cut.pdf": (b"%PDF-1.7", "is damaged, or is not really a .pdf file"),
        "locked.pdf": (pdf("", password="secret"), "needs a password: save a copy without one"),
        "long.pdf": (pdf("", pages=201), "has more than the limit of 200 pages"),
    }
    page.goto("/new")
    page.get_by_role("tab", name="Import").click()
    page.locator(".st-key-files input[type=file]").set_input_files(
        [
            {"name": name, "mimeType": "application/pdf", "buffer": each[0]}
            for name, each in refused.items()
        ]
    )
    for name, (_, said) in refused.items():
        expect(page.get_by_text(f"{name} {said}.", exact=True)).to_be_visible()
    assert desk.waiting() == []

    address = f"{server.url}/leak/picture.png"
    blocks = [
        {"type": "image", "base64": b64encode(image()).decode(), "mime_type": "image/png"},
        {"type": "image", "base64": b64encode(b"<svg/>").decode(), "mime_type": "image/svg+xml"},
        {"type": "image_url", "image_url": {"url": address}},
    ]
    given = {"question": "Post it?", "messages": [{"role": "user", "content": blocks}]}
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    review(page, desk.wait(desk.submit("ask_in_chat", given).id).items[0])

    expect(page.get_by_alt_text("Image")).to_have_js_property("naturalWidth", 60)
    expect(page.locator(".so-picture-fault")).to_contain_text("not really a PNG, JPEG or WebP")
    expect(page.locator(".so-source")).to_contain_text(f"(image at {address}, not fetched)")
    assert address not in fetched


def test_a_messages_image_is_on_the_kits_card_and_on_its_receipt(page, desk):
    blocks = [
        {"type": "text", "text": "Learning Rust on Udemy for 6 weeks"},
        {"type": "image", "base64": b64encode(image()).decode(), "mime_type": "image/png"},
    ]
    given = {"messages": [{"role": "user", "content": blocks}]}
    (item,) = desk.wait(desk.submit("upsert_trail", given).id).items
    review(page, item)
    expect(page.get_by_alt_text("Image")).to_have_js_property("naturalWidth", 60)

    page.goto(f"/receipt?decision={desk.decide(item.id, 'cancel', by='lee').id}")
    expect(page.get_by_alt_text("Image")).to_have_js_property("naturalWidth", 60)
