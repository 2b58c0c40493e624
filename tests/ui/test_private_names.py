"""Streamlit's private names: those that the pages rely on still exist, and one file has them."""

import ast
import dataclasses
import inspect
import re
from pkgutil import resolve_name

import pytest
import streamlit

from signoff.config.paths import SITE

PRIVATE = SITE / "signoff/ui/base/streamlit_private.py"
PUBLIC_MODULES = {"column_config", "components", "delta_generator", "errors", "typing"}

SESSION = "runtime.app_session.AppSession"
RUNTIME = "runtime.Runtime"
SESSIONS = "runtime.session_manager.SessionManager"
RUN = "runtime.scriptrunner.ScriptRunContext"
MESSAGE = "proto.ClientState_pb2.ClientState"

RELIED_ON = {
    "handling a browser's messages in order": [
        f"{SESSION}.id",
        f"{SESSION}.request_rerun",
        f"{SESSION}.request_script_stop",
        f"{SESSION}._browser_queue",
        f"{SESSION}._client_state",
        f"{SESSION}._event_loop",
        f"{SESSION}._scriptrunner",
        f"{RUNTIME}._session_mgr",
        f"{SESSIONS}.get_session_info",
        "runtime.session_manager.SessionInfo.session",
        "runtime.forward_msg_queue.ForwardMsgQueue.is_empty",
        f"{MESSAGE}.fragment_id",
        f"{MESSAGE}.is_auto_rerun",
        f"{MESSAGE}.page_script_hash",
        f"{MESSAGE}.query_string",
        f"{MESSAGE}.widget_states",
    ],
    "telling one tab from another, and whether it is open": [
        "runtime.exists",
        "runtime.get_instance",
        "runtime.scriptrunner.get_script_run_ctx",
        f"{RUN}.session_id",
        f"{RUNTIME}.is_active_session",
    ],
    "starting a page outside the last page's fragments": [
        "delta_generator_singletons.context_dg_stack",
        "delta_generator_singletons.get_default_dg_stack_value",
        f"{RUN}.fragment_storage",
        "runtime.fragment.FragmentStorage.clear",
    ],
    "filling in a widget that the browser draws late": [
        "runtime.state.common.user_key_from_element_id",
        "proto.WidgetStates_pb2.WidgetStates.widgets",
        "proto.WidgetStates_pb2.WidgetState.id",
    ],
    "saving a draft without drawing its form again": [f"{RUN}.fragment_ids_this_run"],
    "the browser's Back button": [f"{RUN}.is_history_navigation"],
    "freeing the memory of the demo's sandboxes": [
        f"{RUNTIME}.close_session",
        f"{RUNTIME}.stopped",
        f"{RUN}.uploaded_file_mgr",
        "runtime.uploaded_file_manager.UploadedFileManager.remove_session_files",
    ],
    "the demo's speed": ["config.set_option"],
}
DEPENDENTS = {name: dependent for dependent, names in RELIED_ON.items() for name in names}


def find(name):
    try:
        return resolve_name(f"streamlit.{name}")
    except (ImportError, AttributeError):
        return None


def exists(name):
    """As an attribute, a field of a message or dataclass, or one that `__init__` sets."""
    path, _, last = name.rpartition(".")
    if (owner := find(path)) is None:
        return False
    if hasattr(owner, "DESCRIPTOR"):
        return last in owner.DESCRIPTOR.fields_by_name
    if dataclasses.is_dataclass(owner):
        return last in {field.name for field in dataclasses.fields(owner)}
    return hasattr(owner, last) or last in names_in(owner.__init__)


def names_in(function):
    return function.__code__.co_names if hasattr(function, "__code__") else ()


def changed(what, dependent):
    version = streamlit.__version__
    sentence = f"In Streamlit {version}, {what}, and {dependent} depends on it: see {PRIVATE.name}."
    pytest.fail(sentence, pytrace=False)


@pytest.mark.parametrize("name", DEPENDENTS)
def test_a_private_name_is_still_there(name):
    if not exists(name):
        changed(f"streamlit.{name} is gone", DEPENDENTS[name])


@pytest.mark.parametrize(
    ("caller", "replaced"),
    [
        (f"{SESSION}._handle_rerun_script_request", "request_rerun"),
        (
            "runtime.websocket_session_manager.WebsocketSessionManager.disconnect_session",
            "request_script_stop",
        ),
    ],
)
def test_a_replaced_method_is_still_called(caller, replaced):
    if replaced not in names_in(find(caller)):
        what = f"streamlit.{caller} no longer calls {replaced}"
        changed(what, DEPENDENTS[f"{SESSION}.{replaced}"])


def test_collecting_garbage_after_each_run_is_still_an_option():
    try:
        streamlit.get_option("runner.postScriptGC")
    except RuntimeError:
        changed("the option runner.postScriptGC is gone", "the demo's speed")


def test_a_name_that_is_gone_is_noticed():
    owners = [SESSION, RUN, MESSAGE, "runtime", "no_such_module"]
    assert not any(exists(f"{owner}._no_such_name") for owner in owners)


def private_names(file):
    """What it takes from Streamlit's private modules, by an import or as `st.runtime`."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        match node:
            case ast.Import():
                names = [alias.name for alias in node.names]
            case ast.ImportFrom():
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            case ast.Attribute(value=ast.Name(id="st" | "streamlit")):
                names = [f"streamlit.{node.attr}"]
            case _:
                continue
        for name in names:
            package, _, inside = name.partition(".")
            if package == "streamlit" and inside and is_private(inside.partition(".")[0]):
                yield inside


def is_private(name):
    is_module = inspect.ismodule(find(name))
    return (is_module and name not in PUBLIC_MODULES) or bool(re.match("_[^_]", name))


def test_one_file_has_all_the_private_names():
    folders = ("signoff", "pages", "graphs")
    files = [SITE / "app.py", *(file for name in folders for file in (SITE / name).rglob("*.py"))]
    assert [file for file in files if any(private_names(file))] == [PRIVATE]


def test_all_that_it_imports_and_every_underscored_name_is_checked_here():
    for name in private_names(PRIVATE):
        assert any(f"{each}.".startswith(f"{name}.") for each in DEPENDENTS), name
    underscored = re.findall(r'(?:_session\.|")(_\w+)', PRIVATE.read_text(encoding="utf-8"))
    assert set(underscored) <= {name.rpartition(".")[2] for name in DEPENDENTS}
