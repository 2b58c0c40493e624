import pytest

from signoff import Desk
from signoff.demo.samples import add_samples, thread_id
from signoff.errors import InvalidAnswer


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Desk.open(tmp_path_factory.mktemp("samples") / "signoff.db") as desk:
        add_samples(desk)
        yield desk


def test_the_samples_cover_every_workflow_and_are_added_once(desk):
    waiting, threads = desk.waiting(), desk.as_user("lee").threads()
    offered = {w.name for w in desk.as_user("lee").workflows() if w.offered}
    assert {item.graph for item in waiting} == offered | {"file_edit"}
    assert len(offered) == 7
    assert not waiting[0].errors
    assert any(item.before for item in waiting)
    assert any(item.errors for item in waiting)

    add_samples(desk)
    assert (desk.waiting(), desk.as_user("lee").threads()) == (waiting, threads)


def test_the_failed_sample_succeeds_on_retry(desk):
    assert [t.id for t in desk.as_user("lee").threads(status="failed")] == [thread_id("failed")]
    desk.retry(thread_id("failed"), by="lee")
    assert desk.wait(thread_id("failed")).status == "done"


def test_the_file_edit_drops_a_where_and_is_made_as_the_reviewer_corrects_it(desk):
    (item,) = desk.thread(thread_id("edit")).items
    assert "DELETE FROM carts;" in item.data["new_string"]
    mended = item.data["old_string"].replace("30 days", "90 days")
    desk.decide(item.id, "edit", {"new_string": mended}, by="lee")
    assert desk.wait(item.thread_id).values["files"] == {item.data["file_path"]: mended}


def test_the_invoice_cannot_be_approved_until_its_delivery_is_added(desk):
    (item,) = desk.thread(thread_id("invoice")).items
    assert (item.subject, list(item.errors)) == (
        "Invoice AF-2041 from Alder & Finch Roasters Ltd",
        ["total"],
    )
    with pytest.raises(InvalidAnswer, match=r"35\.00 less than the total"):
        desk.decide(item.id, "approve", by="lee")
    lines = [*item.data["lines"], {"description": "Delivery", "amount": 35}]
    desk.decide(item.id, "approve", {"lines": lines}, by="lee")
    assert desk.wait(item.thread_id).values["answer"].endswith("booked: 825.06 GBP in 5 lines.")
    (saved,) = (r.value for held in desk.as_user("lee").holdings("noor") for r in held.records)
    assert (saved["due"], saved["lines"][-1]["amount"]) == ("2027-01-13", 35)


def test_every_example_is_understood(desk):
    incomplete = {
        "Started studying Kubernetes last week",
        "Remind me to call May about the March budget",
    }
    for workflow in desk.as_user("lee").workflows():
        for example in workflow.examples:
            thread = desk.wait(desk.submit(workflow.name, example).id)
            assert thread.status in ("waiting", "done"), example
            assert thread.status == "waiting" or workflow.name in ("todo", "agent"), example
            for item in thread.items:
                assert bool(item.errors) == (example in incomplete), example
                assert item.data != item.before, example
