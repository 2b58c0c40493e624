"""How the jobs of one run ended. No success is reported that the checkpoint does not show."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from signoff.domain import outcomes
from signoff.domain.decisions import Decision, LedTo
from signoff.domain.items import Item
from signoff.domain.words import one_line
from signoff.engines.base import Delivery
from signoff.engines.state import NotAsShown, ThreadState
from signoff.errors import InvalidAnswer, describe
from signoff.langgraph_support.versions import is_invalid_resume
from signoff.storage.rows import BESIDE_A_FAILURE, Job, Outcome

STALE = Outcome("stale", "The question changed before this decision could run, so nothing ran.")
OTHER_READING = Outcome(
    "stale", "Its node has come to read the answer in another way, so it was not sent."
)
OTHER_ANSWERS = Outcome(
    "stale", "The declared answers changed before this decision could run, so nothing ran."
)
OTHER_CONTEXT = Outcome(
    "stale", "The context changed before this decision could run, so nothing ran."
)
REPEATED = Outcome("stale", "Its node ran, but the step failed afterwards, so it was started anew.")
IGNORED = Outcome("refused", "The graph did not take this answer, and still asks.")
NOT_ENDED = "It could not be ended, and still waits."
HIDDEN_STOP = (
    "It stopped at a breakpoint inside {} that cannot be shown. "
    "Retry passes it, and runs whatever it guards unseen."
)

log = logging.getLogger("signoff")


def not_sent(words: str) -> Outcome:
    said = "Another program changed the thread first, so this message was not sent"
    return Outcome("stale", f"{said}: “{words[:10_000]}”")


def of_run(
    jobs: Sequence[Job], delivery: Delivery, error: BaseException | None, after: ThreadState
) -> dict[int, Outcome | None]:
    """By the job's id. One whose answer another's error kept from being sent has none."""
    found = _of_jobs(jobs, delivery, error, after)
    for job in jobs:
        if (outcome := found.get(job.id)) and outcome.kind == "failed":
            if job.kind == "end" and after.items and not after.trouble:
                found[job.id] = Outcome("refused", f"{NOT_ENDED} {outcome.text}")
                continue
            # A process that died has stored no error.
            nodes = after.failed_at or (after.current if job.unfinished else [])
            found[job.id] = replace(outcome, facts=outcome.facts | {"failed_at": nodes})
    return found


def _of_jobs(
    jobs: Sequence[Job], delivery: Delivery, error: BaseException | None, after: ThreadState
) -> dict[int, Outcome | None]:
    found: dict[int, Outcome | None] = {}
    for job in jobs:
        if error and (own := delivery.errors.get(job.interrupt_id)):
            found[job.id] = _of_error(own, job)
    has_failed = any(outcome and outcome.kind == "failed" for outcome in found.values())
    if error and not has_failed and not (found and _is_refusal(error)):
        # It is no one answer's fault: a later step's, say.
        spared = [job for job in jobs if job.interrupt_id in after.completed]
        found |= {job.id: BESIDE_A_FAILURE for job in spared if len(spared) < len(jobs)}
        return {job.id: _of_error(error, job) for job in jobs if job.id not in found} | found

    still_asked = {item.id for item in [*after.items, *after.pauses]}
    for job in (job for job in jobs if job.id not in found):
        if changed := delivery.changed.get(job.interrupt_id):
            was_used = job.again or job.interrupt_id in delivery.given
            found[job.id] = _of_change(changed, was_used=was_used)
        elif not (error and has_failed):
            shown_by = _shown_by(after, job, still_asked, delivery)
            found[job.id] = _with_tools(shown_by, job, delivery, after)
        elif not after.asks(job.interrupt_id):
            found[job.id] = _with_tools(BESIDE_A_FAILURE, job, delivery, after)
        elif job.interrupt_id in delivery.given:
            found[job.id] = _of_error(error, job)
        if (outcome := found.get(job.id)) and (shown := delivery.inputs.get(job.interrupt_id)):
            found[job.id] = replace(outcome, facts=outcome.facts | {"called_with": shown})
    return found


def _shown_by(after: ThreadState, job: Job, still_asked: set[str], delivery: Delivery) -> Outcome:
    if after.damage:
        return Outcome("failed", after.damage)
    if job.decision and job.decision.item.id in still_asked:
        return Outcome("failed", after.trouble) if after.trouble else IGNORED
    if after.items:
        return _asked(after.items, job.decision, delivery.asked_before)
    if after.is_busy or after.is_unread:
        return Outcome("asked", "Another run has taken the thread on.")
    if not after.finished:
        return Outcome("failed", HIDDEN_STOP.format(", ".join(after.unpaused or after.current)))
    answer = after.field("answer")
    if isinstance(answer, dict):  # That is for programs, and words for people may stand beside it.
        answer = after.field("outcome")
    led_to: LedTo = "cancel" if after.status == "cancelled" else "end"
    if after.field("phase") == "saved" and after.field("unchanged") is True:
        led_to = "same"
    if isinstance(answer, str) and answer.strip() and after.field("phase"):
        return Outcome("finished", answer.strip()[:10_000], led_to=led_to)
    return Outcome("finished", "Cancelled." if led_to == "cancel" else "Finished.", led_to=led_to)


def _asked(items: list[Item], decision: Decision | None, asked_before: set[str]) -> Outcome:
    """A sibling's notice is not about this decision."""
    new = outcomes.raised_by(decision, items, asked_before)
    item = (new or items)[0]
    said = (new and item.notice) or f"Waiting for review: {item.title}"
    return Outcome("asked", said, led_to=outcomes.led_to(decision, new) if decision else None)


def _with_tools(outcome: Outcome, job: Job, delivery: Delivery, after: ThreadState) -> Outcome:
    """An agent goes on after a tool has refused its call, so its thread looks like a success."""
    if not (job.decision and job.decision.item.call_ids and outcome.state == "done"):
        return outcome
    delivery.note_tools([after.field("messages")])
    results = delivery.tool_results
    calls = _calls_let_through(job.decision)
    errors = [(n, name, e) for n, name, id in calls if (e := results.get(id or "")) is not None]
    if errors:
        ran = [str(n) for n, _, id in calls if id and id in results and results[id] is None]
        said = _of_refusal(errors, ran, is_only_call=len(calls) == 1)
        return Outcome("tool_error", said, {"tool_error": _words(errors[0][2])}, outcome.led_to)
    if outcome.kind == "asked" and calls and all(id in results for *_, id in calls):
        return replace(outcome, led_to="result")
    return outcome


def _of_refusal(errors: list[tuple[int, str, str]], ran: list[str], *, is_only_call: bool) -> str:
    """Of several calls it first says which ran, since a reviewer must not send those again."""
    if is_only_call:
        [(_, name, error)] = errors
        return f"The tool “{one_line(name)}” refused the call or failed: {_words(error)}"
    said = [f"Carried out: call{'s' * (len(ran) > 1)} {', '.join(ran)}."] if ran else []
    for number, name, error in errors:
        words = _words(error).removesuffix(".")
        said.append(f"The tool “{one_line(name)}” refused or failed call {number}: {words}.")
    return " ".join(said)


def _words(error: str) -> str:
    # The middleware puts its note of an edit before the tool's own words.
    return one_line(error.rpartition("Tool response:")[2], 500) or "It gave no reason."


def _calls_let_through(decision: Decision) -> list[tuple[int, str, str | None]]:
    """Each with its number on the card, its tool's name and its id."""
    item = decision.item
    calls = item.calls or item.data.get("tool_calls", [])
    actions = [decision.action] * len(calls)
    if len(item.calls) > 1 and decision.value:
        actions = [each["action"] for each in decision.value["calls"]]
    found = enumerate(zip(calls, item.call_ids, actions, strict=False), 1)
    return [(n, call["name"], id) for n, (call, id, act) in found if act in ("approve", "edit")]


def _of_change(changed: dict[str, Any], *, was_used: bool) -> Outcome:
    names = one_line(", ".join(dict.fromkeys(each["name"] for each in changed["differences"])), 200)
    where = f" ({names})" if names else ""
    text = f"The question had changed when its step ran again{where}, so this answer was not used"
    text += " this time. An earlier try of the step may have used it." if was_used else "."
    return Outcome("stale", text, {"changed": changed})


def _is_refusal(error: BaseException) -> bool:
    return is_invalid_resume(error) or isinstance(error, InvalidAnswer)


def _of_error(error: BaseException, job: Job) -> Outcome:
    cause = str(error) if isinstance(error, NotAsShown) else describe(error)
    if job.decision and _is_refusal(error):
        return Outcome("refused", f"The graph refused this answer, and still asks. {cause}")
    log.warning("Thread %s failed", job.thread_config.id, exc_info=error)
    return Outcome("failed", cause)
