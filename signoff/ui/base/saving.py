"""Has a tab's browser save a file, which goes to that tab alone.

`st.download_button` would put it at an address that Streamlit serves to anyone, with no login.
"""

import gzip
import json
from base64 import b64encode
from uuid import uuid4

import streamlit as st

from signoff.ui.base import text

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


def send(content: bytes, name: str, mime: str) -> None:
    packed = b64encode(gzip.compress(content, compresslevel=3)).decode()
    if len(packed) > (st.get_option("server.maxMessageSize") - 1) * 1_000_000:
        text.notice("warn", "This file is too large for the page.", "Use signoff export.")
        return
    file = json.dumps({"id": uuid4().hex, "name": name, "type": mime, "packed": packed})
    file = file.replace("<", r"\u003c")  # Nothing in a name can end the script.
    text.script(f"{_SAVE}({file})")
