"""What a person can do about a thread, and what each remedy would run."""

from contextlib import suppress

from signoff.domain.threads import Remedies
from signoff.engines.base import Engine
from signoff.engines.state import ThreadState
from signoff.errors import Unavailable
from signoff.runs.job_results import HIDDEN_STOP
from signoff.storage.rows import UNASSIGNED, StoredThread
from signoff.storage.stopping import Activity


def remedies_for(
    thread: StoredThread, engine: Engine, activity: Activity, *, is_away: bool
) -> Remedies:
    status, now = thread.summary.status, ThreadState(revision=thread.revision)
    if not is_away:
        with suppress(Unavailable):
            now = engine.read(thread.thread_config)
            if now.finished and thread.thread_config.context_from != "submit":
                now = engine.read_for_turn(thread.thread_config)  # It may lack a context for that.
    is_assigned = thread.thread_config.graph != UNASSIGNED
    is_open = is_assigned and status not in ("done", "cancelled")
    has_no_work = is_assigned and not (thread.busy or activity.is_stopping)
    idle = is_open and has_no_work
    repeated = [node for failure in now.failures if failure.half_written for node in failure.step]
    unfinished = [*now.unpaused, *(pause.node for pause in now.pauses)]
    asked_anew = [node for failure in now.failures if failure.asked for node in failure.step]
    can_retry = idle and status != "waiting" and not now.bar_to_retry
    can_reopen = idle and status == "failed" and asked_anew and not now.held
    raised = {node for failure in now.raised for node in failure.step}
    is_supplied = thread.thread_config.context_from == "admin"
    lacks_context = bool(now.settings.lacking) and not now.settings.may_pass
    # Any other failure came from a run of Signoff's, which had begun its nodes.
    is_hidden_stop = (thread.summary.error or "").startswith(HIDDEN_STOP.partition("{")[0])
    may_be_guarded = can_retry and (status == "running" or is_hidden_stop)
    return Remedies(
        current=[] if status == "cancelled" else now.current,
        retry_runs=_once(repeated + unfinished) if can_retry else None,
        reopen_runs=_once(asked_anew) if can_reopen else None,
        can_end=is_open and not (activity.has_begun or now.is_too_old),
        can_stop=activity.has_begun,
        is_stopping=activity.is_stopping,
        never_begun=_once([n for n in now.unpaused if n not in raised and may_be_guarded]),
        held=now.held if idle else None,
        takes_context=has_no_work and not now.is_too_old and (is_supplied or lacks_context),
        context=thread.thread_config.context if is_supplied else None,
    )


def _once(nodes: list[str]) -> list[str]:
    return list(dict.fromkeys(nodes))
