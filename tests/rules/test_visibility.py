"""A queue is seen only by its members and admins."""

import inspect
import itertools
import threading

import pytest
from sqlalchemy import delete, event, insert, select, update

from signoff import Conflict, Desk, NotFound
from signoff.desk import deciding
from signoff.desk.maintenance import Maintenance
from signoff.desk.user import UserDesk
from signoff.domain.json_values import to_json
from signoff.errors import Forbidden, SignoffError
from signoff.policy.permissions import Permissions
from signoff.storage import tables
from signoff.storage.configs import Configs
from signoff.storage.rows import UNASSIGNED
from tests.support import ruled
from tests.support.queued import CONFIG, GRAPHS, MARKER, QUEUES, case, person, start
from tests.support.sides import both_databases

PUBLIC = sorted(name for name in dir(UserDesk) if not name.startswith("_"))
STARTING = {"submit", "submit_batch"}  # They would make the thread exist. They have tests below.
SECRET, OPEN = case(MARKER, 500), case("lisbon", 5)


@pytest.fixture
def desk(db):
    with Desk.open(db, GRAPHS, config=CONFIG, workers=1) as desk:
        yield desk


def as_user(desk, name, *groups, role="reviewer", **permissions):
    return desk.as_user(person(f"{name}@example.com", *groups, role=role), **permissions)


def approve(desk, user, item):
    decision = user.decide(item.id, "approve")
    desk.wait(item.thread_id)
    return decision


def put_in_force(desk, config):
    """As another process would."""
    Configs(desk.core.database).store(CONFIG | config, "ops", replace=True)


def outcome(user, name, given):
    try:
        found = getattr(user, name)
        found = found(**given) if inspect.ismethod(found) else found
    except SignoffError as error:
        return repr(error)
    if name == "insights":  # Its backlog is taken at steps up to this moment.
        found = vars(found) | {"backlog": found.backlog["waiting"].tail(1)}
        return repr({key: table.to_dict() for key, table in found.items()})
    return repr([found, to_json(found) if name == "receipt" else None])


def walk(user, values):
    """Calls every method with each mix of the values for its parameters, and with no options."""
    found = {}
    for name in (each for each in PUBLIC if each not in STARTING):
        member = getattr(UserDesk, name)
        takes = [*inspect.signature(member).parameters.values()][1:] if callable(member) else []
        needed = [each.name for each in takes if each.default is each.empty]
        assert set(needed) <= set(values), f"Say what {name} is to be called with."
        for more in [[], *([p.name] for p in takes if p.name in values and p.name not in needed)]:
            names = needed + more
            for number, chosen in enumerate(itertools.product(*(values[n] for n in names))):
                given = dict(zip(names, chosen, strict=True))
                found[name, *more, number] = outcome(user, name, given)
    return found


def remove(desk, thread_ids):
    for id in thread_ids:
        desk.core.engine.erase(id)
    desk.refresh()  # Or the watcher might note the loss of the checkpoints in a new row.
    with desk.core.database.write() as connection:
        for table in (t for t in tables.metadata.tables.values() if "thread_id" in t.c):
            connection.execute(delete(table).where(table.c.thread_id.in_(thread_ids)))
        connection.execute(delete(tables.threads).where(tables.threads.c.id.in_(thread_ids)))


@both_databases
def test_every_method_answers_an_outsider_as_if_the_queue_had_no_threads(desk):
    member = as_user(desk, MARKER, "finance", reserve_seconds=600)
    outsider = as_user(desk, "out", "sales", reserve_seconds=600)
    approve(desk, outsider, start(desk, OPEN).items[0])
    first = start(desk, SECRET, case(MARKER, 501)).items[0]
    failing = start(desk, SECRET | {"fails": True}).items[0]
    decisions = [approve(desk, member, each) for each in (first, failing)]
    threads = [desk.thread(each.thread_id) for each in (first, failing)]
    (waiting,) = threads[0].items
    assert (threads[1].status, member.reserve(waiting.id)) == ("failed", None)
    ids, digests = [each.id for each in threads], [*first.source_images]
    digests += [digest for turn in first.conversation for digest in turn.get("images", [])]
    values = {
        **{"thread_id": ids, "thread_ids": [ids], "thread": threads},
        **{"item_id": [first.id, waiting.id], "item": [waiting], "besides": [waiting.id]},
        **{"decision_id": [each.id for each in decisions], "ids": [[d.id for d in decisions]]},
        **{"decision": decisions, "decisions": [decisions], "digest": digests, "index": [0]},
        **{"namespace": [("notes", MARKER), ("paid", MARKER)], "owner": [MARKER]},
        **{"search": [MARKER, ids[0]], "queue": [*QUEUES], "status": ["failed", "waiting"]},
        **{"graph": ["twice"], "action": ["approve"], "input": ["More"], "role": ["viewer"]},
        **{"typed": [{"said": {"note": "mine"}}], "context": [{}], "report": [{}]},
        **{"kind": ["history", "records", "dataset"], "format": ["csv"], "group_key": ["any"]},
        **{"name": ["large"], "when": ["data.amount > 0"]},
    }
    assert digests

    by_member = walk(as_user(desk, "reader", "finance", role="viewer"), values)
    assert {key[0] for key, said in by_member.items() if MARKER in said} >= {
        *("waiting", "item", "holders", "decision", "decision_on", "decisions", "receipt"),
        *("thread", "wait", "threads", "history", "checkpoints", "document", "source_document"),
        *("records", "record_kinds", "owners", "holdings"),
    }
    with_them = walk(outsider, values)
    assert [key for key, said in with_them.items() if MARKER in said] == []
    assert [desk.thread(id) for id in ids] == threads
    assert member.reserve(waiting.id) is None

    remove(desk, ids)
    for namespace, key in [(("notes", MARKER), MARKER), (("paid", MARKER), "0")]:
        desk.store.delete(namespace, key)
    assert MARKER not in repr(walk(as_user(desk, "reader", "finance", role="viewer"), values))
    assert walk(outsider, values) == with_them


@both_databases
def test_persons_line_is_their_queues_and_what_is_in_none_in_one_order(desk):
    rules = [
        {"name": "urgent", "when": "data.amount == 3", "priority": 90},
        {"name": "odd", "when": "data.amount in [1, 3, 5]", "queue": "finance"},
        {"name": "two", "when": "data.amount == 2", "queue": "legal"},
    ]
    put_in_force(desk, {"rules": rules})
    for amount in range(6):
        start(desk, case("kim", amount))
    member, admin = as_user(desk, "fin", "finance"), as_user(desk, "root", role="admin")

    def amounts(user, **which):
        return [item.data["amount"] for item in user.waiting(**which)]

    assert (member.queues(), admin.queues()) == (["finance"], member.all_queues())
    assert (amounts(member), amounts(admin)) == ([3, 0, 1, 4, 5], [3, 0, 1, 2, 4, 5])
    assert amounts(member, limit=2, offset=2, graph="twice") == [1, 4]
    assert (amounts(member, queue="finance"), amounts(member, queue="legal")) == ([3, 1, 5], [])
    assert [member.count_waiting(queue=each) for each in (None, *QUEUES)] == [5, 3, 0]
    taken = []
    for _ in range(6):
        taken.append((item := member.take_next()).data["amount"])
        member.skip(item.id)
    assert taken == [3, 0, 1, 4, 5, 3]
    assert member.next_item(queue="finance").data["amount"] == 1
    assert member.next_item(queue="legal") is None


@both_databases
def test_submitter_sees_a_threads_status_and_nothing_of_its_content(desk):
    sender, other = as_user(desk, "Sam"), as_user(desk, "out")
    given = {"cases": [SECRET | {"fails": True}]}
    id = sender.submit("twice", given, owner=MARKER, thread_id="one").id
    assert (sender.wait(id).status, sender.sees_thread(id)) == ("waiting", False)
    approve(desk, as_user(desk, MARKER, "finance"), desk.waiting()[0])
    seen = [sender.thread(id), sender.submit("twice", given, thread_id=id), *sender.threads()]
    seen += sender.progress_of([id]).values()
    assert [each.status for each in seen] == ["failed"] * 4
    assert [each.kind for each in sender.history(id)] == ["submitted"]
    assert MARKER not in repr([seen, sender.checkpoints(id), sender.remedies(id), sender.owners()])
    assert (sender.threads(search=MARKER), sender.count_threads(search=MARKER)) == ([], 0)
    for act in (
        sender.retry,
        sender.reopen,
        sender.stop,
        sender.end,
        lambda id: sender.send(id, ""),
    ):
        with pytest.raises(Forbidden, match="only its status"):
            act(id)
    for guess in (given, {"cases": [OPEN]}):
        with pytest.raises(Conflict, match=r"^The id 'one' cannot be used"):
            other.submit("twice", guess, thread_id=id)


@both_databases
def test_someone_who_is_handed_an_item_reviews_it_without_seeing_its_thread(desk):
    member, lawyer = as_user(desk, "fin", "finance"), as_user(desk, "lex")
    item = start(desk, case("porto", 500), case(MARKER.upper(), 500)).items[0]
    id, (digest,) = item.thread_id, item.source_images or item.conversation[0]["images"]
    member.hand_over(item.id, "legal", "Is this ours?")
    assert (member.item(item.id), member.count_waiting(), member.count_threads()) == (None, 0, 0)
    with pytest.raises(Conflict, match="unknown or no longer asked"):
        member.decide(item.id, "approve")

    shown = lawyer.take_next()
    assert (shown.id, lawyer.sees_thread(id), lawyer.threads()) == (item.id, False, [])
    assert lawyer.source_document(shown).name == "porto.png"
    assert lawyer.document_content(id).startswith(b"\x89PNG")
    assert lawyer.page_picture(id, 0).url
    assert lawyer.message_image(id, digest).url
    decision = approve(desk, lawyer, shown)

    assert MARKER in desk.decision(decision.id).account.sentence
    receipt, recent = lawyer.receipt(decision.id), lawyer.recent_decisions()
    assert (receipt.decision.account.kind, receipt.document.name) == ("went_on", "porto.png")
    assert (lawyer.asked_after(recent), lawyer.wait(id).items, lawyer.owners()) == ({}, [], [])
    assert MARKER not in repr([to_json(receipt), recent, lawyer.thread(id), lawyer.history(id)])
    with pytest.raises(Forbidden):
        lawyer.end(id)
    with pytest.raises(NotFound):
        member.receipt(decision.id)
    assert as_user(desk, "lex", "finance").thread(id) == desk.thread(id)
    member.end(id)  # All that waits is theirs to refuse.
    assert desk.wait(id).status == "cancelled"


def test_item_that_is_moved_while_it_is_being_decided_is_not_decided(desk):
    item, someone = start(desk, OPEN).items[0], person("out@example.com")
    desk.hand_over(item.id, "legal", by="lee")
    with pytest.raises(Conflict, match="unknown"):  # As just after a person's desk has checked.
        deciding.decide(desk.core, someone, Permissions(), item.id, "approve", ..., None, ())
    assert desk.waiting(queue="legal")


def test_outsider_whose_change_moves_an_item_to_a_queue_can_withdraw_it(db):
    with Desk.open(db, ruled.GRAPHS, config={**CONFIG, "graphs": {}}, workers=1) as desk:
        item, user = ruled.start(desk, "inbox", OPEN).items[0], as_user(desk, "out")
        decision = user.decide(item.id, "edit", {"amount": 900})
        assert (decision.state, user.waiting(), user.wait(item.thread_id).items) == (
            "partial",
            [],
            [],
        )
        user.undo(decision.id)
        assert [each.data for each in user.waiting()] == [OPEN]


def test_a_newly_loaded_file_holds_for_a_desk_that_was_handed_out(desk):
    thread, user = start(desk, SECRET), as_user(desk, "out")
    approve(desk, desk.as_user("lee"), thread.items[0])

    def sees(user):
        return user.count_threads(), user.owners()

    assert sees(user) == (0, [])
    put_in_force(desk, {"queues": {"finance": {"members": ["Out@example.com"]}}})
    assert (sees(user), user.count_waiting()) == ((1, [MARKER]), 1)
    put_in_force(desk, {"queues": {}, "rules": []})
    approve(desk, desk.as_user("lee"), desk.waiting()[0])
    assert (sees(user), sees(as_user(desk, "root", role="admin"))) == ((0, []), (1, [MARKER]))
    assert user.holdings(MARKER)[0].records == []


def test_record_stays_hidden_when_another_thread_saves_it_until_it_is_forgotten(desk):
    user = as_user(desk, "out")
    approve(desk, desk.as_user("lee"), start(desk, case("kim", 500)).items[0])
    approve(desk, user, start(desk, case("kim", 5)).items[0])
    assert user.owners() == []
    Maintenance(desk.core).forget("kim", by="lee")
    approve(desk, user, start(desk, case("kim", 5)).items[0])
    assert user.owners() == ["kim"]


def test_thread_whose_assignment_was_taken_back_stays_hidden(desk):
    start(desk, SECRET)
    shape = {"graph": UNASSIGNED, "shape": [[], [], []]}
    with desk.core.database.write() as connection:
        connection.execute(update(tables.threads).values(shape))
    assert as_user(desk, "fin", "finance").count_unassigned() == 1
    assert (as_user(desk, "out").count_unassigned(), as_user(desk, "out").unassigned()) == (0, [])


def test_desk_without_queues_notes_no_writers(db):
    with Desk.open(db, GRAPHS, workers=1) as desk:
        start(desk, SECRET)
        assert as_user(desk, "out").records(("notes", MARKER))
        with desk.core.database.read() as connection:
            assert connection.execute(select(tables.record_writers)).all() == []


def test_members_page_does_the_same_work_however_many_items_other_queues_have(desk):
    """Counted in the steps of SQLite's virtual machine."""
    for each in (SECRET, OPEN):
        start(desk, each)
    member, steps = as_user(desk, "fin", "finance"), []

    def count_steps(connection, *_):
        raw = connection.connection.dbapi_connection
        raw.set_progress_handler(lambda: steps.append(1) if is_mine() else None, 10)

    def work():
        steps.clear()
        for which in ({}, {"queue": "finance"}):
            assert member.next_item(**which)
            for graph in (None, "twice"):
                assert member.count_waiting(graph=graph, **which)
                assert member.waiting(graph=graph, **which)
        member.holders()
        return len(steps)

    own = threading.current_thread()

    def is_mine():
        return threading.current_thread() is own

    with desk.core.database.write() as connection:
        row = connection.execute(select(tables.items).limit(1)).one()._asdict()
    with desk.core.database.read() as connection:
        event.listen(connection.engine, "before_cursor_execute", count_steps)
    few = work()
    others = [row | {"id": f"{n}", "queue": "legal", "rank": 0, "card": {}} for n in range(2000)]
    with desk.core.database.write() as connection:
        connection.execute(insert(tables.items), others)
    assert 0 < work() <= 1.5 * few
