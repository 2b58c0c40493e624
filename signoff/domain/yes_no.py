"""Which answers, and which names in a node's code, say yes or no."""

import re
from collections.abc import Iterator
from typing import Any

# Refused where the node would not take them for a no. Each must mean nothing else.
_REFUSALS = {
    *("no", "n", "nope", "false", "cancel", "cancelled", "canceled", "reject", "rejected"),
    *("deny", "denied", "decline", "declined", "refuse", "refused", "disapprove", "abort", "stop"),
    *("non", "nein", "não", "нет", "否", "不", "拒绝", "取消", "annuler", "refuser", "отмена"),
}
_NO = _REFUSALS | {"skip", "ignore", "discard", "veto", "block", "halt", "aborted", "drop"}
_YES = {
    *("yes", "y", "true", "ok", "okay", "approve", "approved", "accept", "accepted", "confirm"),
    *("confirmed", "allow", "allowed", "proceed", "continue", "go", "lgtm", "sure", "agree"),
    *("grant", "granted", "authorize", "authorized", "go ahead", "looks good", "approval"),
    *("oui", "ja", "sí", "si", "sim", "да", "是", "同意", "批准", "确认"),
}
# These stand for a yes or a no only where the code bears that out.
_ACTS = {
    *("send", "post", "publish", "ship", "pay", "run", "execute", "delete", "merge", "sign"),
    *("submit", "deploy", "apply", "start", "release", "save", "commit", "book", "buy", "order"),
    *("valid", "pass", "passed", "good", "fine", "correct", "verified", "safe", "ready"),
}
_HOLDS = {"hold", "abandon", "withdrawn", "invalid", "fail", "failed", "shelve", "defer", "later"}
_VERDICT_KEYS = {"action", "decision", "type", "answer", "response", "choice", "verdict", "status"}
_LEAVING = {"exit", "quit", "q", "bye", "goodbye", "done", "end"}
_OPPOSITES = {"y": "n", "true": "false", "approve": "reject", "accept": "reject", "allow": "deny"}
_OPPOSITES |= {"approved": "rejected", "confirm": "cancel", "continue": "stop", "yes": "no"}
_OPPOSITES |= {"oui": "non", "ja": "nein", "да": "нет", "是": "否"}

_CHANGE = re.compile(r"edit|revis|modif|chang|correct|updat|rewr|retry|redo|regen|feedback|more")
_REFUSING = re.compile(
    r"reject|cancel|abort|declin|den(y|ied|ial)|refus|skip|discard|veto|halt|block|stop|"
    r"revis|rewr|rework|redo|regen|not[ _]|^'?no'?$"
)
_REMARK = re.compile(
    r"feedback|comment|reason|notes?$|remark|why|instruction|critique|suggest|^fb$|objection"
)
_SIGNATURE = re.compile(r"(reviewer|approver|by|who)(_name|_id)?$")


def polarity(word: Any) -> bool | None:
    """True for a yes, False for a no."""
    if not isinstance(word, str):
        return word if isinstance(word, bool) else None
    return True if _tidy(word) in _YES else False if _tidy(word) in _NO else None


def polarity_of_name(name: Any) -> bool | None:
    """What it says if a variable or a key of this name is true, such as `is_approved`.

    Its last word tells, since `allow_marketing` is a setting and no verdict.
    """
    parts = [word.casefold() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}", str(name))]
    parts = [word for word in parts if word not in ("flag", "result", "status", "decision")]
    said = polarity(parts[-1]) if parts else None
    return said if said is None or "not" not in parts else not said


def leaning(word: Any) -> bool | None:
    """Which way a word such as "publish" or "hold" leans. One in capitals is a password for yes."""
    if not isinstance(word, str):
        return None
    parts = set(re.split(r"[\W_]+", word.casefold()))
    if parts & _HOLDS or tells_of_a_refusal(word):
        return None if asks_for_a_change(word) else False
    is_yes = parts & (_ACTS | _YES) or (word.isupper() and len(word) > 2)
    return True if is_yes and not (asks_for_a_change(word) and word != "correct") else None


def refusals_in(answer: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    """Where an answer reads as a no: all of it, or a verdict in it."""
    if answer is False or (isinstance(answer, str) and _refuses(_tidy(answer))):
        yield path
    elif isinstance(answer, dict):
        for key, entry in answer.items():
            if names_a_verdict(key) or key in ("decisions", "resume"):
                yield from refusals_in(entry, (*path, key))
    elif isinstance(answer, list) and len(answer) == 1:
        yield from refusals_in(answer[0], (*path, 0))


def reads_as_no(answer: Any) -> bool:
    return next(refusals_in(answer), None) is not None


def names_a_verdict(key: Any) -> bool:
    return str(key).casefold() in _VERDICT_KEYS or polarity_of_name(key) is True


def opposite(word: Any, *, says: bool) -> str:
    """A yes or a no that reads well beside the word."""
    pairs = {no: yes for yes, no in reversed(_OPPOSITES.items())} if says else _OPPOSITES
    usual = "approve" if says else "no" if polarity(word) else "cancel"
    return pairs.get(str(word).casefold(), usual)


def plainest(word: Any) -> int:
    """Sorts the spellings of one answer, so that "yes" comes before "ok"."""
    order = ["yes", "no", "approve", "reject", "accept", "confirm", "cancel"]
    return order.index(word.casefold()) if str(word).casefold() in order else len(order)


def asks_for_a_change(word: Any) -> bool:
    return bool(_CHANGE.search(str(word).casefold()))


def leaves_a_chat(word: Any) -> bool:
    return str(word).casefold() in _LEAVING


def tells_of_a_refusal(text: str) -> bool:
    """Of the name of a node or a function, or of a text that the code writes."""
    return bool(_REFUSING.search(text.casefold()))


def names_a_remark(name: Any) -> bool:
    return bool(_REMARK.search(str(name).casefold()))


def names_the_reviewer(name: Any) -> bool:
    return bool(_SIGNATURE.fullmatch(re.sub(r".*_(?=by$)", "", str(name).casefold())))


def _refuses(said: str) -> bool:
    negated = re.fullmatch(r"(?:not|do not|don['’]?t) (\w+)(?: it| this)?", said)
    return said in _REFUSALS or bool(negated and negated[1] in _YES | _ACTS)


def _tidy(word: str) -> str:
    return word[:40].strip(" \t\r\n.!。\"'").casefold()
