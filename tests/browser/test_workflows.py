"""The samples of the bundled workflows, as the pages show them."""

import io

import pytest
from docx import Document
from playwright.sync_api import expect

from signoff import Desk
from signoff.demo.samples import thread_id
from tests.browser.driving import button, field, heading, read, review, signoff_serve


@pytest.fixture(scope="module")
def samples(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    with (
        signoff_serve(folder, "--samples") as server,
        browser.new_context(base_url=server.url) as context,
        Desk.open(folder / "signoff.db", workers=0) as desk,
    ):
        yield context, desk


@pytest.fixture
def desk(samples):
    return samples[1]


@pytest.fixture
def page(samples):
    with samples[0].new_page() as page:
        yield page


def sample(desk, name):
    return desk.thread(thread_id(name)).items[0]


def test_a_merge_marks_what_comes_and_goes_and_folds_the_rest(page, desk):
    review(page, sample(desk, "merge"))
    expect(page.locator("ins")).to_have_text(["Rust", "90000"])
    expect(page.locator("del")).to_have_text(["PHP", "70000"])
    unchanged = page.locator("details").get_by_text("Lisbon")
    expect(unchanged).to_be_hidden()
    page.get_by_text("unchanged").click()
    expect(unchanged).to_be_visible()


def test_a_tool_call_is_shown_with_its_conversation(page, desk):
    review(page, sample(desk, "call"))
    expect(page.locator(".so-conversation")).to_contain_text("book the dentist tomorrow")
    expect(field(page, "Title")).to_have_value("book the dentist")


def test_a_cv_file_is_reviewed_job_by_job_and_then_whole(page, desk):
    document, content = Document(), io.BytesIO()
    document.add_paragraph("From 2016 to 2019 I was a nurse at Northwind.")
    document.add_paragraph("Since 2019 I have been a data analyst at Contoso.")
    document.save(content)
    page.goto("/new?start=Import a career")
    upload = {"name": "cv.docx", "mimeType": "application/zip", "buffer": content.getvalue()}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_text("cv.docx")).to_be_visible()
    field(page, "Owner").fill("ida")
    button(page, "Submit").click()

    for shown in ("nurse at Northwind", "Job 1 of 2", "Job 2 of 2", "Save the whole story"):
        expect(page.get_by_text(shown).first).to_be_visible()
        assert desk.store.get(("career",), "ida") is None
        read(page)
        button(page, "Approve").click()

    expect(page.get_by_role("status").first).to_contain_text("Approved")
    page.goto("/records?owner=ida")
    titles = page.locator(".so-timeline .so-card-title")
    expect(titles).to_have_text(["data analyst at Contoso", "nurse at Northwind"], ignore_case=True)


def test_an_example_starts_in_one_click_and_an_answer_is_shown(page):
    page.goto("/new?start=Ask the assistant")
    button(page, "What is 3 + 5 * 2?").click()
    expect(page.get_by_role("status")).to_contain_text("13")


def test_records_show_the_trail_between_two_jobs_and_the_todos(page):
    page.goto("/records?owner=kim")
    expect(heading(page)).to_have_text("Records")
    expect(page.locator(".so-card-title")).to_have_text(
        [
            "Backend developer at Acme",
            "SQL on DataCamp",
            "Web developer at Tailspin",
            "renew my passport",
        ],
        ignore_case=True,
    )


def test_an_invoice_is_booked_once_its_missed_line_is_added(page, desk):
    item = sample(desk, "invoice")
    review(page, item)
    expect(page.get_by_text("35.00 less than the total")).to_be_visible()

    button(page, "Add line").click()
    field(page, "Line 5 › Description").fill("Delivery")
    field(page, "Line 5 › Amount").fill("35.00")
    read(page)
    button(page, "Approve").click()
    expect(page.get_by_text("is booked: 825.06 GBP in 5 lines")).to_be_visible()
    (saved,) = desk.store.search(("invoices", "noor"))
    added = {"description": "Delivery", "quantity": None, "unit_price": None, "amount": 35}
    assert saved.value == item.data | {"lines": [*item.data["lines"], added]}
