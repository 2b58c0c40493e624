"""The menu of exports. A file is made when its button is clicked."""

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.files.exporting import Format, Kind
from signoff.ui.base import saving, text

KINDS: dict[Kind, tuple[str, str]] = {
    "records": ("Records", "Everything that was saved, for all owners."),
    "history": ("Decision history", "Every decision, with what was shown and what came of it."),
    "dataset": ("Data set", "Input, proposal and corrected result, for evaluating a model."),
}
FORMATS: dict[Format, tuple[str, str]] = {
    "csv": ("CSV", "text/csv"),
    "jsonl": ("JSON Lines", "application/jsonl"),
}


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
        saving.send(user.export(kind, format), name, FORMATS[format][1])
