"""Graphs whose nodes hang or kill their process, for as long as a test wants."""

import asyncio
import os
import time
from contextlib import suppress
from threading import Thread

from langgraph.func import entrypoint, task
from langgraph.graph import START
from langgraph.runtime import get_runtime
from langgraph.types import RetryPolicy

from tests.support.flows import World, ask, asking, doing, line


def is_released(world):
    return (world.folder / "released").exists() or not world.folder.exists()


def release(world):
    (world.folder / "released").touch()


def _wait(world):
    world.do("entered")
    while not is_released(world):
        time.sleep(0.01)


def _save(store):
    with suppress(Exception):  # So that the checkpoint is tried even if this is refused.
        store.put(("notes",), "hung", {})


def hang(state=None):
    world = World.current()
    _wait(world)
    saver = Thread(target=_save, args=[get_runtime().store])
    saver.start()
    saver.join()
    world.do("left")
    return {"answers": ["hung"]}


def _between(node):
    return line(review=asking("first"), hang=node, send=doing("send"))


def hanging():
    return _between(hang)


def hanging_async():
    async def hang(state):
        world = World.current()
        world.do("entered")
        while not is_released(world):
            await asyncio.sleep(0.01)
        with suppress(Exception):
            await get_runtime().store.aput(("notes",), "hung", {})
        world.do("left")
        return {"answers": ["hung"]}

    return _between(hang)


def hanging_and_guarded():
    return hanging_async().compile(interrupt_before=["send"])


def hanging_in_a_pool():
    """A node that has a sibling runs in a thread of LangGraph's."""
    return hanging().add_node("beside", lambda state: None).add_edge("review", "beside")


def hanging_off_the_loop():
    async def review(state):
        return {"answers": ask("first")}

    return line(review=review, hang=hang, send=doing("send"))


def hanging_inside():
    return line(review=asking("first"), inner=line(hang=hang, send=doing("send")).compile())


def hanging_task():
    @entrypoint()
    def flow(input):
        answers = ask("first") + task(hang)().result()["answers"]
        task(lambda: World.current().do("send"), name="send")().result()
        return {"answers": answers}

    return flow


def hanging_then_raising():
    def hang(state):
        _wait(World.current())
        raise ConnectionError

    graph = line(review=asking("first")).add_edge("review", "hang")
    return graph.add_node(hang, retry_policy=RetryPolicy(initial_interval=0, jitter=False))


def hanging_after_two_answers():
    graph = line(left=asking("left"), hang=hang).add_node("right", asking("right"))
    return graph.add_edge(START, "right").add_edge("right", "hang")


def deadly():
    """The amount 0 kills its process, once all others that it was started with have begun."""

    def act(state):
        world = World.current()
        world.do("act", state["amount"], os.getpid())
        first_pid = world.effects("act")[0][2]
        while os.getpid() == first_pid and (state["amount"] or len(world.effects("act")) < 3):
            time.sleep(0.01)
        if state["amount"] == 0:
            os._exit(9)
        time.sleep(0.2)  # Long enough to be killed again, if it ran beside that one.

    return line(review=asking("first"), act=act)


HANGING = [hanging, hanging_async, hanging_in_a_pool, hanging_off_the_loop]
HANGING += [hanging_inside, hanging_task]


def served():
    return {make.__name__: make() for make in (hanging_async, hanging_and_guarded)}


def graphs():
    others = [hanging_then_raising, hanging_after_two_answers, deadly]
    return {make.__name__: make() for make in [*HANGING, *others]}
