"""The answers of a node that compares with words: each of them, and whatever else it takes."""

from collections.abc import Iterator
from dataclasses import replace

from signoff.domain import yes_no
from signoff.node_analysis.branches import Way, guards
from signoff.node_analysis.interpreter.values import Path
from signoff.node_analysis.trials import WRITTEN, Option, Trials


def options(trials: Trials, path: Path) -> Iterator[Option]:
    """The words that it tests for, those that its type or payload lists, and the other way."""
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
