"""Finds the values by which a node tells a yes from a no."""

from dataclasses import replace

from signoff.domain import yes_no
from signoff.node_analysis import truth_answers, word_answers
from signoff.node_analysis.branches import may_be_inverted
from signoff.node_analysis.interpreter.values import Path
from signoff.node_analysis.trials import WRITTEN, Option, Trials


def of_keys(trials: Trials) -> list[Option]:
    """Those of the one key that decides."""

    def rank(key: Path) -> tuple[bool, ...]:
        is_word = bool(trials.shape.words(key) or trials.shape.offered(key))
        return not trials.is_verdict(key), not is_word, not yes_no.names_a_verdict(key[-1])

    for key in sorted(trials.shape.keys, key=rank):
        found = at(trials, key)
        is_named = yes_no.names_a_verdict(key[-1]) or len(trials.shape.keys) == 1
        says_no = any(option.says is False for option in found)
        if says_no or (is_named and any(option.value is not WRITTEN for option in found)):
            return found
    return []


def at(trials: Trials, path: Path) -> list[Option]:
    found = [*truth_answers.options(trials, path), *word_answers.options(trials, path)]
    # In `"approve" in answer`, the word may be a key. As an answer it is then no yes.
    if any(option.value is True and option.says for option in found):
        refusing = {option.way for option in found if option.value is False}
        found = [o for o in found if not (o.says and o.value is not True and o.way in refusing)]
    # A no that does just what a yes does is none.
    going_on = {option.way for option in found if option.says}
    idle = going_on & {option.way for option in found if option.says is False}
    found = [replace(o, says=None) if o.way in idle else o for o in found]
    if no := next((option for option in found if _is_inverted(option, found)), None):
        other = trials.option("Anything else", path, "other", None)
        return [replace(o, says=None) for o in found] + [other] * (other.way == no.way)
    return found


def _is_inverted(no: Option, options: list[Option]) -> bool:
    """As with "Cancel the payment?" or "Any changes?", where it is the "no" that acts."""
    is_plain = str(no.value).casefold() in ("no", "n", "skip", "ignore")
    if no.says is not False or not is_plain or no.way.comes_back:
        return False
    others = [option for option in options if option.way != no.way]
    acts = all(no.way.acts - each.way.acts and not no.way.says_no(each.way) for each in others)
    if not (others and acts):
        return False
    return all(
        may_be_inverted(each.way, no.way) or (each.value is WRITTEN and each.way.holds_back(no.way))
        for each in others
    )
