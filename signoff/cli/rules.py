"""`signoff rules`: the rules in force, back-tests and suggestions."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from signoff.cli import options, output
from signoff.cli.options import AsJson, By, Flags, with_flags
from signoff.domain.words import counted, one_line
from signoff.errors import InvalidInput

if TYPE_CHECKING:
    from signoff.desk.suggested_rules import Suggestions
    from signoff.desk.user.rules import RuleReport
    from signoff.policy.backtest import Backtest, Case

MOST_CASES = 20


class Action(StrEnum):
    LIST = "list"
    TEST = "test"
    SUGGEST = "suggest"
    RESUME = "resume"


class Auto(StrEnum):
    APPROVE = "approve"
    CANCEL = "cancel"
    NONE = "none"


@with_flags
def rules(
    action: Annotated[Action, typer.Argument(help="What to do.")] = Action.LIST,
    name: Annotated[str | None, typer.Argument(help="The rule to test or resume.")] = None,
    when: Annotated[
        str | None, typer.Option(help="A condition to test, in place of a name.", metavar="CEL")
    ] = None,
    auto: Annotated[
        Auto | None, typer.Option(help="What that condition would do. Default: approve.")
    ] = None,
    by: By = None,
    *,
    flags: Flags,
    as_json: AsJson = False,
) -> None:
    """List the rules, back-test one against people's decisions, suggest some, or resume one."""
    _check(action, name, when, auto)
    with flags.open_desk(workers=0) as desk:
        user = desk.as_user(options.name_from(by))
        if action == Action.LIST:
            _list(user.rules(), as_json)
        elif action == Action.SUGGEST:
            _suggestions(user.suggested_rules(), as_json)
        elif action == Action.RESUME and name is not None:
            user.resume_rule(name)
            if as_json:
                output.dump({"name": name, "suspended": False})
            else:
                output.say(f"Resumed “{name}”. What it left to people meanwhile stays with them.")
        elif name is not None:
            _backtest(user.backtest(name, _progress()), as_json)
        else:
            does = None if auto == Auto.NONE else (auto or Auto.APPROVE).value
            _backtest(user.backtest_typed(when or "", does, _progress()), as_json)


def _check(action: Action, name: str | None, when: str | None, auto: Auto | None) -> None:
    if action == Action.TEST and (name is None) == (when is None):
        raise InvalidInput("Give either the name of a rule in force, or a condition with --when.")
    if action != Action.TEST and when is not None:
        raise InvalidInput("--when goes only with `signoff rules test`.")
    if auto and when is None:
        raise InvalidInput("--auto goes only with --when.")
    if action == Action.RESUME and name is None:
        raise InvalidInput("Give the name of the rule to resume.")
    if action in (Action.LIST, Action.SUGGEST) and name is not None:
        raise InvalidInput(f"`signoff rules {action}` takes no name.")


def _progress() -> Callable[[int, int], None]:
    """A line for each tenth, which suits a log as well as a terminal."""
    said = set[int]()

    def say(done: int, total: int) -> None:
        if (tenth := 10 * done // total) not in said:
            said.add(tenth)
            output.say(f"Tested against {done:,} of {total:,} decisions.", err=True)

    return say


def _list(reports: list["RuleReport"], as_json: bool) -> None:
    if as_json:
        return output.dump([*map(_report_as_json, reports)])
    blocks = ("\n  ".join(_report_lines(report)) for report in reports)
    return output.say("\n\n".join(blocks) or "No rule is in force. Try `signoff rules suggest`.")


def _report_lines(report: "RuleReport") -> Iterator[str]:
    from signoff.policy import wording

    rule, checks = report.rule, report.spot_checks
    yield rule.name + "".join(f" [{mark.lower()}]" for mark in report.marks)
    yield wording.sentence(rule)
    yield f"when: {rule.when}"
    if safeguards := wording.safeguards(rule):
        yield " · ".join(safeguards)
    if report.is_suspended:
        yield "A spot check went against it. `signoff rules resume NAME` lets it approve again."
        yield from map(_case_line, filter(None, [report.suspended_by]))
    faults = f", and could not be evaluated for {report.faults:,}" if report.faults else ""
    yield f"It has matched {counted(report.matched, 'item')}{faults}."
    if report.decided:
        yield f"It has decided {report.decided:,}. The newest:"
        yield from map(_case_line, report.newest)
    for path, used, most in report.limits:
        of = f"{wording.number(used)} of {wording.number(most)}"
        yield f"In the last 24 hours: {of} {f'in {path}' if path else 'approvals'}."
    if any(checks):
        agreed, differed, waiting = checks
        yield f"Spot checks: {agreed:,} agreed, {differed:,} differed, {waiting:,} waiting."
    if report.shadow and report.shadow.reviews:
        yield f"In shadow: {wording.summary(report.shadow)}"
        yield from map(_case_line, report.shadow.cases[:MOST_CASES])


def _backtest(test: "Backtest", as_json: bool) -> None:
    from signoff.policy import wording

    if as_json:
        return output.dump(_test_as_json(test))
    lines = [wording.summary(test)]
    lines += [f"Decided otherwise: {test.verdict}"] if test.verdict else []
    lines += map(_case_line, test.cases[:MOST_CASES])
    lines += [f"  and {test.errors - MOST_CASES:,} earlier"] if test.errors > MOST_CASES else []
    for lead, reasons in (("Left to a person", test.left), ("Could not be evaluated", test.faults)):
        lines += [f"{lead}: {sum(reasons.values()):,}"] if reasons else []
        lines += [f"{count:>7,}  {why}" for why, count in reasons.items()]
    return output.say("\n".join(lines))


def _suggestions(found: "Suggestions", as_json: bool) -> None:
    """The text is valid TOML as a whole."""
    if as_json:
        each = [
            _test_as_json(s.test) | {"since": s.since.isoformat(), "toml": s.toml}
            for s in found.found
        ]
        return output.dump({"suggestions": each, "reviews": found.reviews, "needed": found.needed})
    blocks = (
        f"# In later reviews, decided otherwise: {s.test.verdict}\n{s.toml}" for s in found.found
    )
    return output.say("\n\n".join(blocks) or f"# {found.why_none}")


def _case_line(case: "Case") -> str:
    what = one_line(f"{case.about}: {case.what}", 140)
    return f"  {case.at:%Y-%m-%d %H:%M} UTC  {what} (thread {case.thread_id})"


def _case_as_json(case: "Case") -> dict[str, Any]:
    return case._asdict() | {"at": case.at.isoformat()}


def _report_as_json(report: "RuleReport") -> dict[str, Any]:
    from signoff.policy import wording

    rule, cause = report.rule, report.suspended_by
    return {
        "name": rule.name,
        "version": rule.version,
        "words": wording.sentence(rule),
        "rule": rule.model_dump(exclude_defaults=True),
        "matched": report.matched,
        "not_evaluated": report.faults,
        "decided": report.decided,
        "newest": [*map(_case_as_json, report.newest)],
        "limits": [{"sum_of": p, "used": float(n), "most": float(m)} for p, n, m in report.limits],
        "spot_checks": report.spot_checks._asdict(),
        "shadow": report.shadow and _test_as_json(report.shadow),
        "suspended": report.is_suspended,
        "suspended_by": cause and _case_as_json(cause),
    }


def _test_as_json(test: "Backtest") -> dict[str, Any]:
    return {
        "name": test.rule.name,
        "when": test.rule.when,
        "auto": test.rule.auto,
        "reviews": test.reviews,
        "taken": test.taken,
        "errors": test.errors if test.rule.auto else None,
        "bound": test.bound,
        "cases": [*map(_case_as_json, test.cases)],
        "left": test.left,
        "not_evaluated": test.faults,
    }
