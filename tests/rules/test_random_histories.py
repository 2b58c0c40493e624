"""Over random rules, values and orders of events, nothing runs with fewer approvals than the
strictest matching rule demands, and no limit is passed.

What may run is worked out here, from what each person was shown, with none of Signoff's policy.
"""

import operator
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from random import Random

import pytest
from sqlalchemy import update

from signoff import Conflict, InvalidAnswer
from signoff.config import signoff_toml
from signoff.domain.people import Person
from signoff.storage.configs import Configs
from signoff.storage.tables import jobs
from tests.support.ruled import GRAPHS, rule

EVENTS = 220
AMOUNTS = [-5, 1, 5, 5, 20, 20, 60, 200, 200, 1000, None]
SIGNS = {"<=": operator.le, ">": operator.gt, "!=": operator.ne}
GROUPS = {"ana": "group:a", "lee": "group:a", "kim": "group:b", "joe": "group:c"}
QUEUES = {"finance": {}, "legal": {}}


@dataclass
class Rule:
    name: str
    sign: str
    bound: int
    graph: str | None
    effects: dict

    def written(self):
        when = f"data.amount {self.sign} {self.bound}"
        when += f' && graph == "{self.graph}"' if self.graph else ""
        return rule(self.name, when, **self.effects)

    def holds(self, graph, amount):
        """None if that cannot be told."""
        if self.graph not in (None, graph) or self.effects.get("shadow"):
            return False
        return None if amount is None else SIGNS[self.sign](amount, self.bound)


def random_rules(random):
    pick = random.choice
    kinds = [
        ("<=", [5, 20, 60], {"auto": "approve", "daily_limit": pick([1, 2, 4])}),
        ("<=", [20, 200], {"auto": "approve", "daily_sum": {"amount": pick([10, 30, 70])}}),
        (">", [5, 20, 60], {"approvals": 2}),
        (pick([*SIGNS]), [1, 200], {"approvals": pick([1, 2, 3])}),
        (">", [20, 200], {"one_from": [pick(["group:a", "group:b"])]}),
        (">", [200], {"auto": pick(["cancel", "end"])}),
        (pick([*SIGNS]), [5, 60], {"queue": pick([*QUEUES]), "priority": 70}),
        ("!=", [0], {"auto": "approve", "shadow": True}),
    ]
    graphs = [None, None, None, "inbox", "calls"]
    return [
        Rule(f"r{number}", sign, pick(bounds), pick(graphs), effects)
        for number, (sign, bounds, effects) in enumerate(kinds)
    ]


@dataclass
class Case:
    """One thread. A proposal is the amount of each call that would run."""

    id: str
    graph: str
    asked: list
    approved: list | None = None
    """The proposal that `approvals` are of."""
    approvals: dict = field(default_factory=dict)
    """Who stands by it, by the decision's id."""
    decisions: list = field(default_factory=list)
    rules: list = field(default_factory=list)
    """Those in force when a person last settled it."""
    inherited: list = field(default_factory=list)
    """The demands on what it was, before an edit sent it back."""
    is_edited: bool = False
    edit: tuple | None = None
    """One that has not run yet: its id, and the amounts."""

    def demands(self, rules, amounts):
        found = (r for r in rules if any(r.holds(self.graph, n) is not False for n in amounts))
        return [r.effects for r in found if {"approvals", "one_from"} & r.effects.keys()]


class History:
    """With no workers, so that a seed gives one order of events."""

    def __init__(self, desk, seed):
        self.desk, self.random = desk, Random(seed)
        self.all_rules, self.cases = random_rules(self.random), []
        self.calls, self.sums, self.seen = Counter(), Counter(), Counter()
        self.load()

    def step(self):
        if len(self.cases) < 3:
            self.submit()
            return
        events = {self.approve: 9, self.change: 3, self.edit: 1, self.cancel: 1}
        events |= {self.withdraw: 3, self.hand_over: 1, self.let_time_pass: 5, self.load: 1}
        (event,) = self.random.choices([*events], [*events.values()])
        with suppress(Conflict, InvalidAnswer):
            event(self.random.choice(self.cases))

    def load(self, _=None):
        self.rules = self.random.sample(self.all_rules, self.random.randint(5, 8))
        config = signoff_toml.read({"rules": [r.written() for r in self.rules], "queues": QUEUES})
        Configs(self.desk.core.database).store(config.as_json(), "admin", replace=True)
        for case in list(self.cases):
            self.work(case)

    def submit(self):
        graph = self.random.choice(["inbox", "kit", "calls"])
        amounts = self.random.choices(AMOUNTS, k=2 if graph == "calls" else 1)
        parts = [{"amount": amount} for amount in amounts]
        data = [("pay", part) for part in parts] if graph == "calls" else parts[0]
        self.cases.append(case := Case(self.desk.submit(graph, {"data": data}).id, graph, amounts))
        self.work(case)

    def shown(self, case):
        if not (items := self.desk.core.queries.items_of([case.id])):
            raise Conflict("It is decided.")
        parts = [call["args"] for call in items[0].calls] or [items[0].data]
        return items[0], [part["amount"] for part in parts]

    def decide(self, case, item, action, value=...):
        name = self.random.choice([*GROUPS])
        spelt = self.random.choice([name, name.title(), name.upper()])
        person = Person(spelt, role="admin", verified=True, known_as=frozenset([GROUPS[name]]))
        decision = self.desk.as_user(person, undo_seconds=30).decide(item.id, action, value)
        self.set_due(case, datetime(2999, 1, 1, tzinfo=UTC))
        case.decisions.append(decision.id)
        case.rules = self.rules
        return decision, name

    def approve(self, case):
        item, amounts = self.shown(case)
        self.note_approval(case, amounts, *self.decide(case, item, "approve"))

    def change(self, case):
        item, amounts = self.shown(case)
        new = self.random.choice(AMOUNTS[:-1])
        value, amounts = {"amount": new}, [new, *amounts[1:]]
        if len(amounts) > 1:
            second = self.random.choice(["approve", "cancel"])
            value = {"calls": [{"action": "edit", "value": value}, {"action": second}]}
            amounts = amounts if second == "approve" else [new]
        action = "edit" if item.calls else "approve"
        self.note_approval(case, amounts, *self.decide(case, item, action, value))

    def note_approval(self, case, amounts, decision, name):
        if amounts != case.approved:
            case.approved, case.approvals = amounts, {}
        case.approvals[decision.id] = name

    def edit(self, case):
        """In the kit it comes back for another look."""
        item, amounts = self.shown(case)
        if case.graph == "kit":
            new = self.random.choice(AMOUNTS[:-1])
            decision, _ = self.decide(case, item, "edit", {"amount": new})
            case.edit = decision.id, [new], case.demands(self.rules, case.asked + amounts)

    def cancel(self, case):
        self.decide(case, self.shown(case)[0], "cancel")

    def withdraw(self, case):
        if case.decisions:
            self.desk.undo(id := self.random.choice(case.decisions[-3:]), by="admin")
            case.approvals.pop(id, None)
            case.edit = None if case.edit and case.edit[0] == id else case.edit
            self.seen["withdrawn"] += 1
            self.work(case)

    def hand_over(self, case):
        self.desk.hand_over(self.shown(case)[0].id, self.random.choice([*QUEUES]), by="admin")

    def let_time_pass(self, case):
        self.set_due(case, datetime.now(UTC))
        if case.edit:
            (_, case.asked, demands), case.edit = case.edit, None
            case.inherited += demands
            case.approvals, case.is_edited = {}, True
        self.work(case)

    def set_due(self, case, moment):
        with self.desk.core.database.write(case.id) as connection:
            connection.execute(update(jobs).filter_by(thread_id=case.id).values(due_at=moment))

    def work(self, case):
        core = self.desk.core
        core.apply_rules(core.queries.items_of([case.id]))
        while core.workers.attempt(case.id, None, set()):
            pass
        thread = self.desk.thread(case.id)
        assert thread.status != "failed", thread.error
        if thread.status in ("done", "cancelled"):
            self.cases.remove(case)
            if ran := [each["amount"] for each in thread.values.get("ran", [])]:
                check = self.check_rules if thread.values["told"]["rule"] else self.check_people
                check(case, ran)

    def check_people(self, case, ran):
        people = {*case.approvals.values()}
        assert ran == case.approved
        assert people
        for demand in case.demands(case.rules, case.asked + ran) + case.inherited:
            assert len(people) >= demand.get("approvals", 1)
            assert {*demand.get("one_from", [])} <= {GROUPS[name] for name in people}
        refusing = [r for r in case.rules if r.effects.get("auto") in ("cancel", "end")]
        assert not any(r.holds(case.graph, amount) for r in refusing for amount in ran)
        self.seen["by several" if len(people) > 1 else "by one"] += 1
        self.seen["changed"] += ran != case.asked

    def check_rules(self, case, ran):
        assert (ran, case.is_edited, case.demands(self.rules, ran)) == (case.asked, False, [])
        for amount in ran:
            said = [(r, r.holds(case.graph, amount)) for r in self.rules if "auto" in r.effects]
            assert all(holds is False for r, holds in said if r.effects["auto"] != "approve")
            approving = [r for r, holds in said if holds]
            assert approving
            for each in approving:
                self.calls[each.name] += 1
                self.sums[each.name] += amount
                assert self.calls[each.name] <= each.effects.get("daily_limit", EVENTS)
                if most := each.effects.get("daily_sum"):
                    assert amount >= 0
                    assert self.sums[each.name] <= most["amount"]
        self.seen["by a rule"] += 1


@pytest.mark.parametrize(("side", "seed"), [("sqlite", 1), ("sqlite", 2), ("postgres", 3)])
def test_nothing_runs_with_too_few_approvals_and_no_limit_is_passed(open_desk, seed):
    history = History(open_desk(GRAPHS, workers=0), seed)
    for _ in range(EVENTS):
        history.step()
    # It would also pass if nothing ever ran.
    assert all(history.seen[kind] for kind in ("by several", "by a rule", "changed", "withdrawn"))
