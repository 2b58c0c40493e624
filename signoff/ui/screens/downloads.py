"""Downloads. A file is made when its button is clicked, and goes only to the tab that clicked.

`st.download_button` would put it at an address that Streamlit serves to anyone, with no login.
"""

import gzip
import json
from base64 import b64encode
from uuid import uuid4

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.files.exporting import Format, Kind
from signoff.ui.base import text

KINDS: dict[Kind, tuple[str, str]] = {
    "records": ("Records", "Everything that was saved, for all owners."),
    "history": ("Decision history", "Every decision, with what was shown and what came of it."),
    "dataset": ("Data set", "Input, proposal and corrected result, for evaluating a model."),
}
FORMATS: dict[Format, tuple[str, str]] = {
    "csv": ("CSV", "text/csv"),
    "jsonl": ("JSON Lines", "application/jsonl"),
}
# The page may draw a script twice, so each file has an id.
_SAVE = """(async ({id, name, type, packed}) => {
  if ((window.signoffSaved ??= new Set()).has(id)) return;
  window.signoffSaved.add(id);
  const text = atob(packed), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const file = await new Response(stream, {headers: {"Content-Type": type}}).blob();
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
})"""


def menu(user: UserDesk, *kinds: Kind) -> None:
    chosen: tuple[Kind, Format] | None = None
    with st.popover("Download", icon=":material/download:"):
        if not user.may("admin"):
            text.muted("A download holds everyone's data, so only an admin can make one.")
            return
        for kind in kinds:
            title, holds = KINDS[kind]
            text.show(text.tag("strong", title), text.tag("div", holds, css="so-muted"))
            with st.container(horizontal=True, key=f"download-{kind}"):
                for format, (label, _) in FORMATS.items():
                    if st.button(label, key=f"{kind}-{format}"):
                        chosen = kind, format
    if chosen:  # Outside the popover, which may be closed by the time the file is made.
        kind, format = chosen
        name = f"signoff-{kind}-{user.today()}.{format}"
        send(user.export(kind, format), name, FORMATS[format][1])


def send(content: bytes, name: str, mime: str) -> None:
    """Have this tab's browser save a file."""
    packed = b64encode(gzip.compress(content, compresslevel=3)).decode()
    if len(packed) > (st.get_option("server.maxMessageSize") - 1) * 1_000_000:
        text.notice("warn", "This file is too large for the page.", "Use signoff export.")
        return
    file = json.dumps({"id": uuid4().hex, "name": name, "type": mime, "packed": packed})
    file = file.replace("<", r"\u003c")  # Nothing in a name can end the script.
    text.script(f"{_SAVE}({file})")
