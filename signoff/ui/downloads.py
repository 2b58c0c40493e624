"""Download buttons for the exports. A file is made only when its button is clicked."""

from functools import partial

import streamlit as st

from signoff.exporting import Format, Kind
from signoff.ui import text
from signoff.user_desk import UserDesk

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
    with st.popover("Download", icon=":material/download:"):
        if not user.may("admin"):
            text.muted("A download holds everyone's data, so only an admin can make one.")
            return
        for kind in kinds:
            title, holds = KINDS[kind]
            text.show(text.tag("strong", title), text.tag("div", holds, css="so-muted"))
            with st.container(horizontal=True, key=f"download-{kind}"):
                for format, (label, mime) in FORMATS.items():
                    st.download_button(
                        label,
                        partial(user.export, kind, format),
                        file_name=f"signoff-{kind}-{user.today()}.{format}",
                        mime=mime,
                        key=f"{kind}-{format}",
                        on_click="ignore",
                    )
