"""Another program's thread resumes with the graph and the settings of the run that asked."""

from dataclasses import dataclass, field
from decimal import Decimal
from uuid import uuid4

import pytest
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command, interrupt

from signoff import Conflict, Desk, InvalidAnswer, InvalidInput
from signoff.catalog.catalog import Catalog
from signoff.domain.people import Person
from signoff.errors import Forbidden
from tests.support import agents, flows
from tests.support.sides import both_databases

pytestmark = both_databases


@dataclass
class Target:
    env: str = "production"
    budget: Decimal = Decimal(0)
    api_key: str = ""


def deploy(state):
    interrupt("Deploy?")
    context, account = get_runtime().context, get_config()["configurable"].get("account")
    return {"answers": [[context and context.env, account]]}


def deploying(schema=Target):
    return StateGraph(flows.State, context_schema=schema).add_node(deploy).add_edge(START, "deploy")


def settings_for(thread_id, metadata, values):
    if values.get("phase") == "broken":
        raise KeyError(thread_id)
    context = Target(env=f"{metadata['account']}-{values['amount']}", api_key="hunter2-hunter2")
    return {"context": context, "configurable": {"account": "from code", "client": object()}}


def configured(**config):
    return {"graphs": {"g": config}}


@pytest.fixture
def theirs(outside):
    """Runs a turn in their program."""

    def theirs(graph, input=None, *, name="g", context=None, **configurable):
        graph, config = outside(name, "theirs", graph)
        config["configurable"] |= configurable
        if name is None:
            del config["metadata"]
        graph.invoke({"amount": 1} if input is None else input, config, context=context)
        return graph, config

    return theirs


def approve(desk, answer=("reply", True)):
    (item,) = desk.thread("theirs").items
    desk.decide(item.id, *answer, by="lee")
    return desk.wait("theirs")


@pytest.mark.parametrize("graph", [deploying, lambda: flows.line(inner=deploying().compile())])
def test_a_lost_context_holds_the_item_until_an_admin_supplies_it(open_desk, theirs, graph):
    theirs(graph(), context=Target("staging"))
    desk = open_desk({"g": graph()})
    thread = desk.thread("theirs")
    (held,) = desk.waiting()
    assert (thread.status, held.actions, held.title) == ("waiting", [], "Deploy?")
    with pytest.raises(InvalidAnswer, match="an admin can supply it"):
        approve(desk)
    with pytest.raises(Forbidden):
        desk.as_user(Person("kim", role="reviewer")).supply_context("theirs", {})

    desk.as_user("ada").supply_context("theirs", {"env": "staging", "budget": "19.90"})

    (item,) = desk.waiting()
    assert (item.id, item.held) == (held.id, None)
    assert item.context == {"env": "staging", "budget": "19.90", "api_key": ""}
    assert approve(desk).values["answers"] == [["staging", None]]
    assert desk.history("theirs")[0].text == "Context supplied by ada"


def test_a_submitted_context_arrives_in_its_declared_types(open_desk):
    graph = StateGraph(flows.State, context_schema=Target).add_edge(START, "spend")
    graph.add_node("spend", lambda state: {"answers": [get_runtime().context.budget]})
    desk = open_desk({"g": graph})
    thread = desk.wait(desk.submit("g", {}, context={"budget": "0.50"}).id)
    assert repr(thread.values["answers"]) == "[Decimal('0.50')]"


def test_a_context_that_only_a_subagent_declares_is_not_guessed_either(open_desk, theirs):
    graph = agents.delegating(deploying().compile())
    theirs(graph, {"messages": ["Go"]}, context=Target("staging"))
    assert open_desk({"g": graph}).thread("theirs").items[0].held_for == "context"


def test_a_default_that_is_new_each_time_makes_no_decision_stale(open_desk, theirs):
    @dataclass
    class Traced(Target):
        trace: str = field(default_factory=lambda: uuid4().hex)

    theirs(deploying(Traced))
    desk = open_desk({"g": deploying(Traced)}, config=configured(context={}))
    assert desk.thread("theirs").items[0].context["trace"] == "(new each time)"
    assert approve(desk).status == "done"


def test_a_decision_is_kept_while_its_graph_cannot_be_loaded(open_desk, theirs, tmp_path):
    theirs(deploying(None))
    with open_desk({"g": deploying(None)}, workers=0) as clerk:
        clerk.decide(clerk.thread("theirs").items[0].id, "reply", True, by="lee")
    (manifest := tmp_path / "langgraph.json").write_text('{"graphs": {"g": "gone.py:graph"}}')
    with open_desk(manifest) as broken:
        assert "could not be loaded" in broken.wait("theirs").error
    desk = open_desk({"g": deploying(None)})
    desk.retry("theirs", by="lee")
    assert desk.wait("theirs").status == "done"


def test_a_held_item_can_be_decided_as_soon_as_a_config_has_its_context(open_desk, theirs):
    theirs(deploying())
    with open_desk({"g": deploying()}) as desk:
        (held,) = desk.thread("theirs").items
    desk = open_desk({"g": deploying()}, config=configured(context={"env": "staging"}))
    desk.core.watcher.close()
    assert desk.thread("theirs").items[0].id == held.id
    assert approve(desk).values["answers"] == [["staging", None]]


def test_a_held_thread_can_be_ended(open_desk, theirs):
    graph, config = theirs(deploying())
    desk = open_desk({"g": deploying()})
    desk.end("theirs", by="lee")
    assert (desk.wait("theirs").status, graph.get_state(config).next) == ("cancelled", ())


def test_a_context_that_does_not_fit_is_refused(open_desk, theirs):
    theirs(deploying())
    desk = open_desk({"g": deploying()})
    for wrong in ({"region": "eu"}, {"budget": "much"}, ["env"]):
        with pytest.raises(InvalidInput):
            desk.supply_context("theirs", wrong, by="ada")
    assert desk.waiting()[0].held


def test_a_corrected_context_voids_what_was_shown_with_the_earlier(open_desk, theirs):
    theirs(deploying())
    desk = open_desk({"g": deploying()})
    desk.supply_context("theirs", {"env": "staging"}, by="ada")
    (shown,) = desk.waiting()
    desk.supply_context("theirs", {}, by="ada")
    with pytest.raises(Conflict):
        desk.decide(shown.id, "reply", True, by="lee")
    assert desk.waiting()[0].context["env"] == "production"


def test_a_new_context_in_the_config_voids_what_was_shown_with_the_earlier(open_desk, theirs):
    theirs(deploying())
    desk = open_desk({"g": deploying()}, config=configured(context={"env": "staging"}))
    (shown,) = desk.thread("theirs").items
    with open_desk({"g": deploying()}, config=configured(context={}), workers=0) as other:
        other.refresh()
    with pytest.raises(Conflict):
        desk.decide(shown.id, "reply", True, by="lee")
    desk.refresh()
    assert "differs from the one in force" in desk.as_user("ada").config_notice()


def test_a_supplied_context_does_not_outlast_its_turn(open_desk, theirs):
    desk = open_desk({"g": deploying()})
    theirs(deploying())
    desk.supply_context("theirs", {"env": "staging"}, by="ada")
    approve(desk)
    theirs(deploying())
    assert desk.thread("theirs").items[0].held_for == "context"


def test_their_turn_on_a_submitted_thread_does_not_get_its_context(open_desk, theirs):
    desk = open_desk({"g": deploying()})
    desk.submit("g", {}, context={"env": "staging"}, thread_id="theirs")
    assert desk.wait("theirs").items[0].context is None
    assert approve(desk).values["answers"] == [["staging", None]]
    theirs(deploying(), context=Target("test"))
    assert desk.thread("theirs").items[0].held_for == "context"


def test_a_decision_does_not_run_under_another_context_than_was_shown(open_desk, theirs):
    theirs(deploying())
    graphs = {"g": deploying()}
    with open_desk(graphs, workers=0, config=configured(context={"env": "staging"})) as clerk:
        clerk.decide(clerk.thread("theirs").items[0].id, "reply", True, by="lee")
    desk = open_desk(graphs, config=configured(context={}))
    thread = desk.wait("theirs")
    assert (desk.history("theirs")[-1].kind, thread.values["answers"]) == ("stale", [])
    assert approve(desk).values["answers"] == [["production", None]]


def test_a_failed_thread_is_not_retried_without_its_context(open_desk, theirs):
    def fail_once(state, runtime: Runtime[Target]):
        if runtime.context is None:
            raise ConnectionError
        return {"answers": [runtime.context.env]}

    graph = StateGraph(flows.State, context_schema=Target).add_node(fail_once)
    with pytest.raises(ConnectionError):
        theirs(graph.add_edge(START, "fail_once"))
    desk = open_desk({"g": graph})
    with pytest.raises(Conflict, match="context"):
        desk.retry("theirs", by="lee")
    desk.supply_context("theirs", {"env": "test"}, by="ada")
    desk.retry("theirs", by="lee")
    assert desk.wait("theirs").values["answers"] == ["test"]


def test_a_router_chooses_with_the_context_after_an_edit(open_desk, theirs):
    graph = StateGraph(flows.State, context_schema=Target).add_node("draft", lambda state: None)
    for env in ("staging", "production"):
        graph.add_node(env, lambda state, env=env: {"answers": [env]})
    graph.add_conditional_edges("draft", lambda state, runtime: runtime.context.env)
    graph = graph.add_edge(START, "draft").compile(interrupt_after=["draft"])
    theirs(graph, context=Target("staging"))
    desk = open_desk({"g": graph}, config=configured(context={"env": "staging"}))
    assert approve(desk, ("edit", {"amount": 2})).values["answers"] == ["staging"]


def test_code_gives_the_settings_and_no_secret_of_them_is_shown(open_desk, theirs, db):
    theirs(deploying(), {"amount": 7}, account="kim")
    config = configured(resume_with=f"{__name__}:settings_for")
    desk = open_desk({"g": deploying()}, config=config)
    assert desk.thread("theirs").items[0].context == {
        "env": "kim-7",
        "budget": "0",
        "api_key": "[hidden]",
        "account": "from code",
        "client": "(object)",
    }
    assert approve(desk).values["answers"] == [["kim-7", "from code"]]


CURRENT = {}


def current_settings(thread_id, metadata, values):
    return {"context": CURRENT}


@pytest.mark.parametrize("change", [{"env": "eu"}, {"api_key": "another-secret"}])
def test_what_code_gives_cannot_change_under_an_items_id(open_desk, theirs, change):
    CURRENT.update(env="staging", api_key="the-first-secret")
    theirs(deploying())
    desk = open_desk(
        {"g": deploying()}, config=configured(resume_with=f"{__name__}:current_settings")
    )
    (shown,) = desk.thread("theirs").items
    CURRENT.update(change)

    assert approve(desk).values["answers"] == []

    assert "The context changed" in desk.history("theirs")[-1].text
    with pytest.raises(Conflict):
        desk.decide(shown.id, "reply", True, by="kim")
    assert approve(desk).values["answers"] == [[CURRENT["env"], None]]


def test_code_that_raises_holds_the_item(open_desk, theirs):
    theirs(deploying(), {"phase": "broken"})
    config = configured(resume_with=f"{__name__}:settings_for", context={})
    (item,) = open_desk({"g": deploying()}, config=config).thread("theirs").items
    assert "`resume_with` failed (KeyError: 'theirs')" in item.held


def test_a_process_without_that_code_takes_none_of_the_graphs_jobs(open_desk, theirs, db):
    theirs(deploying(), account="kim")
    config = configured(resume_with=f"{__name__}:settings_for")
    with open_desk({"g": deploying()}, config=config, workers=0) as clerk:
        clerk.refresh()
    with Desk.open(db, {"g": deploying()}) as without:
        without.refresh()
        assert "lacks the `resume_with` of g" in without.as_user("ada").config_notice()
        without.decide(without.waiting()[0].id, "reply", True, by="lee")
        assert not without.core.workers._run_next(starts=True)
    desk = open_desk({"g": deploying()}, config=config)
    assert desk.wait("theirs").values["answers"] == [["kim-1", "from code"]]
    assert [event.kind for event in desk.history("theirs")] == ["decided", "finished"]


def test_the_kits_graphs_are_not_held_and_keep_their_owner(open_desk, theirs):
    graph = Catalog(None)["upsert_trail"].graph
    words = {"messages": ["Learning Rust on Udemy for 6 weeks"]}
    theirs(graph, words, context={"owner": "kim"})
    desk = open_desk({"g": graph})
    assert [(i.held, i.owner, i.context) for i in desk.thread("theirs").items] == [
        (None, "kim", None)
    ]
    assert approve(desk, ("approve",)).status == "done"
    assert [record.key for record in desk.store.search(("career",))] == ["kim"]


@pytest.mark.parametrize(
    "graph", [lambda: deploying(None), lambda: flows.line(inner=deploying(None).compile())]
)
def test_each_turn_has_its_own_settings(open_desk, theirs, graph):
    desk = open_desk({"g": graph()})
    for configurable in ({"account": "alice"}, {"account": "bob"}, {}):
        theirs(graph(), **configurable)
        assert approve(desk).values["answers"][-1] == [None, configurable.get("account")]


def test_a_turn_that_overtook_a_stored_decision_has_its_own_settings(open_desk, theirs):
    graphs = {"g": deploying(None)}
    theirs(graphs["g"], account="alice")
    with open_desk(graphs, workers=0) as clerk:
        clerk.decide(clerk.thread("theirs").items[0].id, "reply", True, by="lee")
    theirs(graphs["g"], account="bob")
    desk = open_desk(graphs)
    assert desk.wait("theirs").values["answers"] == []
    assert approve(desk).values["answers"] == [[None, "bob"]]


def test_their_answer_inside_a_subgraph_brings_its_settings(open_desk, theirs):
    graph = flows.line(
        inner=flows.line(first=lambda state: interrupt("?") and None, deploy=deploy).compile()
    )
    theirs(graph, account="alice")
    theirs(graph, Command(resume="yes"), account="bob")
    assert approve(open_desk({"g": graph})).values["answers"] == [[None, "bob"]]


@pytest.mark.parametrize("seen_before", [False, True])
def test_a_fork_keeps_its_parents_graph_and_settings(open_desk, theirs, seen_before):
    graph = flows.line(draft=lambda state: None, deploy=deploy)
    their_graph, _ = theirs(graph, account="alice")
    if seen_before:
        with open_desk({"g": graph}) as desk:
            desk.refresh()
    bare = {"configurable": {"thread_id": "theirs"}}
    their_graph.update_state(bare, {"amount": 2}, as_node="draft")
    their_graph.invoke(None, bare)
    assert approve(open_desk({"g": graph})).values["answers"] == [[None, "alice"]]


@pytest.mark.parametrize("seen_deleted", [False, True])
@pytest.mark.parametrize("name", ["chain", None, "elsewhere"])
def test_a_reused_id_is_another_thread(open_desk, theirs, name, seen_deleted):
    desk = open_desk({"g": deploying(None), "chain": flows.chain()})
    desk.core.watcher.close()
    graph, _ = theirs(deploying(None), account="alice")
    desk.thread("theirs")
    graph.checkpointer.delete_thread("theirs")
    if seen_deleted:
        desk.thread("theirs")
    theirs(flows.chain(), name=name)

    thread = desk.thread("theirs")

    assert (thread.graph, thread.error) == (name or "", None)
    assert [item.title for item in desk.waiting()] == (["first"] if name == "chain" else [])
    assert desk.as_user("lee").count_unassigned() == (name is None)
    assert name != "chain" or approve(desk).status == "done"


def test_a_later_turns_card_shows_that_turns_request(open_desk, theirs):
    graph = agents.agent([agents.PAY], [], [agents.MAIL])
    desk = open_desk({"g": graph})
    for words in ("Pay the florist", "Tell Kim"):
        theirs(graph, {"messages": [words]})
        assert [item.source for item in desk.thread("theirs").items] == [words]
        assert approve(desk, ("approve",)).status == "done"


@pytest.mark.parametrize("name", ["chain", "nested", "guarded"])
def test_a_thread_of_an_old_langgraph_is_held_and_left_untouched(open_desk, outside, name):
    graph, config = outside(name, "theirs")
    put = graph.checkpointer.put
    graph.checkpointer.put = lambda place, saved, *rest: put(place, saved | {"v": 3}, *rest)
    graph.invoke({"amount": 1}, config)
    before = [*graph.checkpointer.list(None)]
    desk = open_desk()

    thread = desk.thread("theirs")

    assert (thread.status, [(i.held_for, i.actions) for i in thread.items]) == (
        "waiting",
        [("format", [])],
    )
    assert not desk.as_user("lee").remedies("theirs").can_end
    with pytest.raises(Conflict, match="or older"):
        desk.end("theirs", by="lee")
    assert [*graph.checkpointer.list(None)] == before


def test_a_thread_that_cannot_be_read_and_names_no_graph_is_not_done(open_desk, theirs, outside):
    graph, _ = outside("chain", "theirs")
    serde = graph.checkpointer.serde
    graph.checkpointer.serde = EncryptedSerializer(Reversing(), serde)
    theirs(flows.chain(), {"answers": ["secret"]}, name=None)
    desk = open_desk()
    thread = desk.thread("theirs")
    assert (thread.status, "encrypted" in thread.error) == ("failed", True)
    assert [each.id for each in desk.as_user("lee").threads(status="failed")] == ["theirs"]


class Reversing:
    def encrypt(self, plain):
        return "reversed", plain[::-1]

    def decrypt(self, name, hidden):
        return hidden[::-1]
