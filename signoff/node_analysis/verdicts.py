"""Finds the values by which a node tells a yes from a no."""

from collections.abc import Iterator
from dataclasses import replace

from signoff.domain import yes_no
from signoff.domain.words import humanize
from signoff.node_analysis.interpreter.values import Path
from signoff.node_analysis.trials import WRITTEN, Option, Trials, Way, guards, may_be_inverted


def of_keys(trials: Trials) -> list[Option]:
    """For an answer that is a mapping: the options of the one key that holds the verdict."""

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
    """The options for that part of the answer."""
    found = [*_by_truth(trials, path), *_by_words(trials, path)]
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


def _by_truth(trials: Trials, path: Path) -> Iterator[Option]:
    """The answers of a node that tests for truth: true and false, or a text and a blank."""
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


def _by_words(trials: Trials, path: Path) -> Iterator[Option]:
    """The words that a node compares with, those that its type or payload lists, and any other."""
    shape, echo = trials.shape, trials.shape.echo(path)
    spellings = sorted(shape.words(path), key=yes_no.plainest)
    tested = [trials.word(path, word, yes_no.polarity(word)) for word in spellings]
    if echo is not ... and not isinstance(echo, list):
        tested.append(trials.option("Confirm", path, echo, True))
    tested = [option for option in tested if not option.way.fails]
    listed = [*shape.offered(path), *(trials.offered if tested else ())]
    listed = [word for word in listed if all(word != option.value for option in tested)]
    if not (tested or listed):
        return
    written = trials.option("Send answer", path, WRITTEN, None)
    unlisted = [trials.word(path, word, None) for word in listed]
    plainest = sorted(unlisted, key=lambda option: yes_no.polarity(option.value) is None)
    other = next((option.way for option in plainest if option.way.is_taken), written.way)
    tested = [_with_sense(option, tested, other) for option in tested]
    if is_idle := all(option.way == other for option in tested):  # No difference is seen.
        tested = [replace(option, says=None) for option in tested]
    yield from tested
    is_free = not shape.offered(path) and _uses_other_text(tested, written)
    says = _other_says(tested, other, is_free)
    alike = [option for option in unlisted if option.way == other]
    meant = [o for o in alike if says in (yes_no.polarity(o.value), yes_no.leaning(o.value))]
    found = [replace(o, says=says) if o in (meant or alike) else o for o in unlisted]
    if says is None and not listed and len(tested) == 1:  # A word of our own would be kept too.
        is_free |= bool(written.way.is_taken and written.way.places_of(path))
    found = [option for option in found if not option.way.fails]
    if tested and (is_idle or all(other != option.way for option in (*tested, *found))):
        found += _other_way(trials, tested, other, says, is_free)
    yield from found
    if is_free:
        acts = any(option.says and written.way.does_all_of(option.way) for option in tested)
        yield replace(written, label="Approve with changes") if acts else written


def _uses_other_text(tested: list[Option], written: Option) -> bool:
    """As feedback or as a message, and not only as a record of which word was given."""
    places = {place for option in tested for place in option.way.places_of(written.path)}
    return written.way.is_taken and any(
        place not in places or yes_no.names_a_remark(place) or "message" in place
        for place in written.way.places_of(written.path)
    )


def _with_sense(option: Option, tested: list[Option], other: Way) -> Option:
    """Whether a word that is no common yes or no, such as "DELETE" or "hold", stands for one."""
    word, way = option.value, option.way
    if option.says is not None or yes_no.asks_for_a_change(word):
        return option
    if alike := next((o for o in tested if o.way == way and o.says is not None), None):
        is_kept = alike.says and way.places_of(option.path)  # It may count for something later.
        return option if is_kept else replace(option, says=alike.says)
    if yes_no.leaves_a_chat(word):
        return option
    others = {each.way for each in tested if each.way != way}
    if yes_no.leaning(word) is False:
        going_on = (each for each in {*others, other} if each.is_taken and each != way)
        is_no = not way.acts or any(map(way.says_no, going_on))
        return replace(option, says=False) if is_no else option
    if others and not yes_no.leaning(word):  # One of a menu.
        return option
    rest = {other} if other.is_taken and not other.comes_back else others or {other}
    return replace(option, says=True) if all(guards(word, way, o) for o in rest) else option


def _other_says(tested: list[Option], other: Way, is_free: bool) -> bool | None:
    """What it comes to if the answer is none of the words that the node tests for."""
    if same := next((option for option in tested if option.way == other), None):
        return same.says
    if not tested or {True, False} <= {option.says for option in tested}:
        return None
    if yes := [option.way for option in tested if option.says]:
        # `else: send(answer)` takes "no" for the text to send.
        goes_on = is_free and any(map(other.does_all_of, yes))
        # After a list of words, an error is for a wrong word.
        refuses = other.only_raises and len({option.way for option in tested}) == 1
        return False if (other.is_taken or refuses) and not goes_on else None
    is_guard = all(o.says is False or yes_no.asks_for_a_change(o.value) for o in tested)
    return True if is_guard and other.is_taken and not is_free else None


def _other_way(
    trials: Trials, tested: list[Option], other: Way, says: bool | None, is_free: bool
) -> list[Option]:
    """A word of our own for the way that no tested word goes."""
    path, senses = tested[0].path, {yes_no.polarity(option.value) for option in tested}
    if says is False or (says and other.effects):
        first = next((o.value for o in tested if o.says is not None), None)
        spare = trials.word(path, yes_no.opposite(first, says=says), says)
    elif is_free or other.comes_back or not other.is_taken or {True, False} <= senses:
        return []
    else:
        spare = trials.option("Anything else", path, "other", None)
    return [spare] if spare.way == other else []
