"""Import a career: review the plan, each job, then the whole story, and save it in one write."""

from dataclasses import asdict, replace
from typing import Literal

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime

from signoff.kit import Case, Context, Draft, Reading, ask, read_reply

from .career.importing import cards, commands
from .career.importing.cards import MOST_JOBS
from .career.importing.merging import merged
from .career.importing.reading import Finding, find_jobs, read_job
from .career.importing.stages import LEAVE_OUT, State, clerk_of, details, size
from .career.records import job_name
from .career.story import Story, whose
from .conversation import ending, last_request

NO_JOB = "No job was found in that text: give each one a line like “Analyst at Acme, 2019 to 2022”."
TOO_MANY = f"That text has more than {MOST_JOBS} jobs: send it in parts."
JOB_OR_IMPORT = (
    f"That was not clear, so nothing was done. Choose “{LEAVE_OUT}” to drop only this one, or say "
    "what to change. Cancel discards the whole import."
)
STORED_CHANGED = "The saved story changed in the meantime. Here it is with this import on top."


def extract(state: State, runtime: Runtime[Context]) -> State:
    context = (runtime.context or Context()).fixed()
    text = last_request(state.get("messages", []))
    start: State = {"owner": context["owner"], "today": context["today"], "source": text}
    case = Case.of(start, runtime, {})
    found, plan = find_jobs(text, case)
    if not 0 < len(found) <= MOST_JOBS:
        return ending(start | {"phase": "answered"}, TOO_MANY if found else NO_JOB)
    return {
        **start,
        "findings": {finding["job"]["context_id"]: finding for finding in found},
        "stage": "plan",
        "draft": cards.plan_clerk(plan.values).draft(case, plan),
        "phase": "reviewing",
        "answer": None,
    }


def show(state: State) -> State:
    # This runs again on resume, so it only reads the state.
    return {"decision": ask(schema=clerk_of(state), **state["draft"], **details(state))}


def parse_decision(state: State, runtime: Runtime[Context]) -> State:
    answer, draft = state["decision"], state["draft"]
    case = Case.of(state, runtime, draft["data"])
    if state["stage"] == "job" and (refusal := _read_refusal(state)):
        return refusal
    edit: Reading | None = None
    if words := (answer["edit_instructions"] or answer["words"] or "").strip():
        if state["stage"] == "story" and (job := commands.job_to_reopen(words, case.data)):
            return {"intent": "reopen", "queue": [job], "story": case.data, "reopened": True}
        if state["stage"] == "job" and commands.leaves_job_out(words):
            return {"intent": "leave_out"}
        if answer["intent"] == "edit" and state["stage"] == "job":
            edit = commands.edit_courses(words, case, names_job_field=bool(answer["edit_target"]))
        elif answer["intent"] == "edit":
            edit = commands.edit_jobs(words, case)
    intent, draft = clerk_of(state).revise(answer, draft, case, edit)
    findings = state["findings"]
    if edit and state["stage"] == "plan":
        # A job added in words is read from them, like any other from its passage.
        known = [job["context_id"] for job in case.data["contexts"]]
        added = [job for job in draft["data"]["contexts"] if job["context_id"] not in known]
        findings = findings | {
            j["context_id"]: Finding(job=j, text=words, courses=[]) for j in added
        }
    return {"intent": intent, "draft": draft, "findings": findings}


def _read_refusal(state: State) -> State | None:
    """Words on one job's card discard accepted jobs only if they can mean nothing else."""
    answer, is_reopened = state["decision"], state.get("reopened")
    if not (said := answer.get("cancel_words") or answer["words"]):
        return None
    if commands.cancels_import(said):
        return {"intent": "cancel"}
    ask_again: State = {"intent": "unclear", "draft": state["draft"] | {"notice": JOB_OR_IMPORT}}
    if commands.refuses_job(said):
        # On a reopened job, "drop it" may as well be about the reopening.
        return ask_again if is_reopened else {"intent": "leave_out"}
    if answer["intent"] == "cancel":
        has_accepted = is_reopened or state["drafts"].keys() - set(state["queue"])
        return ask_again if has_accepted else None
    return ask_again if answer["intent"] == "unclear" and read_reply(said).sure else None


def read_jobs(state: State, runtime: Runtime[Context]) -> State:
    case, findings = Case.of(state, runtime, {}), state["findings"]
    drafts = {
        job["context_id"]: read_job(job, findings.get(job["context_id"]), state["source"], case)
        for job in state["draft"]["data"]["contexts"]
    }
    story = Story([], [])
    for draft in drafts.values():
        story = cards.with_chapter(story, draft["data"])
    saved = Story.load(case)
    story, renamed = merged(story, Story([], []), saved, case.today)
    jobs = [renamed.get(id, id) for id in drafts]
    return {
        "findings": {renamed.get(id, id): findings[id] for id in drafts if id in findings},
        "drafts": {renamed.get(id, id): draft for id, draft in drafts.items()},
        "story": asdict(story),
        "before": asdict(saved),
        "jobs": jobs,
        "queue": jobs,
    }


def open_job(state: State, runtime: Runtime[Context]) -> State:
    id = state["queue"][0]
    data = cards.chapter(Story(**state["story"]), id) or {}
    draft = cards.chapter_clerk(data).draft(Case.of(state, runtime, data))
    if first := state["drafts"].get(id):
        draft = first | {"data": draft["data"], "errors": draft["errors"]}
    return {"stage": "job", "draft": _telling_what_left(state, draft), "left_out": None}


def _telling_what_left(state: State, draft: Draft) -> Draft:
    if not (name := state.get("left_out")):
        return draft
    return draft | {"notice": f"Left out of this import: {name}. {draft['notice'] or ''}".strip()}


def keep_job(state: State) -> State:
    (id, *queue), draft = state["queue"], state["draft"]
    return {
        "story": asdict(cards.with_chapter(Story(**state["story"]), draft["data"])),
        "drafts": state["drafts"] | {id: draft | {"notice": None}},
        "queue": queue,
    }


def leave_out(state: State) -> State:
    id, *queue = state["queue"]
    story = cards.without_chapter(Story(**state["story"]), id, Story(**state["before"]))
    drafts = {job: draft for job, draft in state["drafts"].items() if job != id}
    name = job_name(state["draft"]["data"])
    return {"story": asdict(story), "drafts": drafts, "queue": queue, "left_out": name}


def assemble(state: State, runtime: Runtime[Context]) -> State:
    case, old = Case.of(state, runtime, {}), Story(**state["before"])
    saved = Story.load(case)
    apart = {*state["jobs"], *(trail["trail_id"] for trail in old.trails)}
    story, renamed = merged(Story(**state["story"]), old, saved, case.today, apart)
    data = asdict(story)
    draft = cards.story_clerk(data, saved).draft(replace(case, data=data))
    draft["notice"] = None if saved == old else STORED_CHANGED
    if any(job["producer"] == "model" for job in state["drafts"].values()):
        draft["producer"] = "model"
    jobs = [renamed.get(id, id) for id in state["jobs"]]
    shown: State = {"stage": "story", "draft": _telling_what_left(state, draft), "left_out": None}
    return shown | {"before": asdict(saved), "jobs": jobs}


def persist(state: State, runtime: Runtime[Context]) -> State:
    case, story = Case.of(state, runtime, {}), Story(**state["draft"]["data"])
    # If the saved story equals this one, another thread or a cut-off run of this node saved it.
    if (stored := Story.load(case)) not in (Story(**state["before"]), story):
        return {"story": asdict(story)}
    story.save(case)
    answer = f"Saved {whose(case)} career: {size(asdict(story))}."
    if story == stored:
        answer = f"Nothing changed: {whose(case)} career already had all of this."
    return ending(State(story=asdict(story), phase="saved", unchanged=story == stored), answer)


def cancel(state: State) -> State:
    return ending(State(phase="cancelled"), "Cancelled, so nothing of this career was saved.")


def after_extract(state: State) -> Literal["show", "__end__"]:
    return "show" if state["phase"] == "reviewing" else "__end__"


def after_decision(
    state: State,
) -> Literal["read_jobs", "keep_job", "leave_out", "persist", "open_job", "cancel", "show"]:
    match state["intent"], state["stage"]:
        case "approve", "plan":
            return "read_jobs"
        case "approve", "job":
            return "keep_job"
        case "approve", "story":
            return "persist"
        case "leave_out", _:
            return "leave_out"
        case "reopen", _:
            return "open_job"
        case "cancel", _:
            return "cancel"
        case _:
            return "show"


def after_job(state: State) -> Literal["open_job", "assemble"]:
    return "open_job" if state["queue"] else "assemble"


def after_leaving_out(state: State) -> Literal["open_job", "assemble", "cancel"]:
    is_nothing_left = not state["queue"] and state["story"] == state["before"]
    return "cancel" if is_nothing_left else after_job(state)


def after_persist(state: State) -> Literal["assemble", "__end__"]:
    return "assemble" if state["phase"] == "reviewing" else "__end__"


builder = StateGraph(State, context_schema=Context, input_schema=MessagesState)
builder.add_node(extract, input_schema=State)
builder.add_node(show)
builder.add_node(parse_decision)
builder.add_node(read_jobs)
builder.add_node(open_job)
builder.add_node(keep_job)
builder.add_node(leave_out)
builder.add_node(assemble)
builder.add_node(persist)
builder.add_node(cancel)

builder.add_edge(START, "extract")
builder.add_conditional_edges("extract", after_extract)
builder.add_edge("show", "parse_decision")
builder.add_conditional_edges("parse_decision", after_decision)
builder.add_edge("read_jobs", "open_job")
builder.add_edge("open_job", "show")
builder.add_conditional_edges("keep_job", after_job)
builder.add_conditional_edges("leave_out", after_leaving_out)
builder.add_edge("assemble", "show")
builder.add_conditional_edges("persist", after_persist)
builder.set_finish_point("cancel")
graph = builder.compile()
