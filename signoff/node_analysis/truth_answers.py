"""The answers of a node that tests for truth: true and false, or a text and a blank."""

from collections.abc import Iterator
from dataclasses import replace

from signoff.domain import yes_no
from signoff.domain.words import humanize
from signoff.node_analysis.branches import Way, guards, may_be_inverted
from signoff.node_analysis.interpreter.values import Path
from signoff.node_analysis.trials import WRITTEN, Option, Trials


def options(trials: Trials, path: Path) -> Iterator[Option]:
    shape, use = trials.shape, trials.shape.uses[path]
    if not shape.is_flag(path):
        yield from _of_blank(trials, path) if use.is_tested or {"", None} & {*use.compared} else ()
        return
    yes, no = trials.option("Yes", path, True, True), trials.option("No", path, False, False)
    named = {yes_no.polarity_of_name(name) for name in shape.names(path)}
    if yes.way.fails or not yes.way.is_taken:  # `if not answer: return`, before its keys.
        others = (trials.way_of(trials.answer(key, shape.sample(key))) for key in shape.keys[:1])
        if not no.way.fails and all(map(no.way.holds_back, others)):
            yield no
    elif no.way.fails or not (no.way.is_taken or no.way.only_raises):
        yield yes
    elif yes.way == no.way:
        if not path or yes.way.places_of(path):
            yield from (yes, no)
    elif False in named and True not in named and _goes_on_instead(no.way, yes.way):
        # A bare `false` reads as a no wherever it is shown, so going on is said with null.
        name = next(n for n in shape.names(path) if yes_no.polarity_of_name(n) is False)
        yield trials.option("Go on", path, False if path else None, True)
        yield replace(yes, label=humanize(name), says=False)
    elif not path and True not in named and may_be_inverted(yes.way, no.way):
        yield from (replace(yes, says=None), trials.option("Anything else", path, None, None))
    elif not path or True in named or guards(path[-1], yes.way, no.way):
        yield from (yes, no)


def _of_blank(trials: Trials, path: Path) -> Iterator[Option]:
    """A text or a record that may be left blank, which either stops the node or accepts."""
    if path or trials.shape.words(path):
        return
    given = trials.option("", path, WRITTEN, None).way
    blanks = [trials.option("No", path, each, False) for each in (False, "", None)]
    is_change = any(map(yes_no.asks_for_a_change, trials.shape.names(path)))
    may_accept = is_change or trials.shape.is_remark(path) or given.comes_back
    for blank in blanks:
        stops = blank.way.says_no(given) if may_accept else blank.way.holds_back(given)
        if stops and not (blank.way.fails or blank.way.only_raises):
            if trials.shape.type_of(path) is None and not given.places_of(path):
                yield trials.option("Yes", path, True, True)
            yield blank
            return
    order = blanks[1:] if trials.shape.type_of(path) == "string" else blanks[:0:-1]
    if taken := next((blank for blank in order if blank.way.is_taken), None):
        does_less = taken.way.acts < given.acts and not given.says_no(taken.way)
        goes_on = given.comes_back or trials.shape.start(path) or (may_accept and not does_less)
        label, says = ("Go on as it is", True) if goes_on else ("Leave it blank", None)
        if (goes_on and not does_less) or not trials.shape.keys:
            yield replace(taken, label=label, says=says)


def _goes_on_instead(unset: Way, given: Way) -> bool:
    """As in `if stop: return`, and unlike `if cancel: cancel_order()`."""
    if unset.acts - given.acts:
        return not unset.says_no(given)
    return bool(unset.effects - given.effects) and not given.acts - unset.acts
