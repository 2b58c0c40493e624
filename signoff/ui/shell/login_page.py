"""The pages before the inbox, for a visitor who has not logged in or is not listed."""

from urllib.parse import urlencode, urlsplit

import streamlit as st

from signoff.config.login import Login
from signoff.domain.people import Person
from signoff.ui.base import text
from signoff.ui.shell import access
from signoff.ui.shell.identity import NotAdmitted

# A login ends at the Inbox. The tab itself keeps the link that it came by, so that two tabs do not
# mix theirs up, and no address from outside is ever followed.
_KEEP = 'sessionStorage.setItem("signoff_link", location.pathname + location.search)'
_ARRIVED = 'sessionStorage.removeItem("signoff_trying")'
_DROP = f'sessionStorage.removeItem("signoff_link"); {_ARRIVED}'
_FOLLOW = f"""{{
  const link = sessionStorage.getItem("signoff_link");
  {_DROP};
  if (link && link !== location.pathname) location.replace(location.origin + link);
}}"""
# After a failed login Streamlit leads back here without a word. Only the tab knows that it tried.
_WATCH = f"""if (!window.signoffGate) {{
  window.signoffGate = true;
  const tried = sessionStorage.getItem("signoff_trying");
  {_ARRIVED};
  if (tried && location.search !== "?login=failed") location.replace("?login=failed");
  document.addEventListener("click", (event) => {{
    if (event.target.closest(".st-key-log-in button")) sessionStorage.setItem("signoff_trying", 1);
  }}, true);
}}"""
_ADVICE = "Try again, or tell whoever runs this inbox."


def draw(refused: NotAdmitted, *, at_start: bool) -> None:
    """`at_start` is for the Inbox with no filter, which is where the provider sends people."""
    has_failed = st.query_params.get("login") == "failed"
    if not (at_start or has_failed):
        text.script(_KEEP)
    text.script(_ARRIVED if refused.person else _WATCH)
    with st.container(key="gate", border=True):
        text.show("Signoff", css="so-wordmark")
        if refused.person:
            _unlisted(refused.login, refused.person)
        else:
            _log_in(refused.login, has_failed=has_failed)


def resume(*, at_start: bool) -> None:
    """Take someone who has just logged in to the link that they had opened."""
    text.script(_FOLLOW if at_start else _DROP)


def _log_in(login: Login, *, has_failed: bool) -> None:
    text.heading("Log in to continue")
    origin = login.origin.replace("{port}", str(st.get_option("server.port")))
    url = urlsplit(st.context.url or origin)
    if url.hostname == urlsplit(origin).hostname:
        text.muted("This inbox is for its team. Your decisions are kept under your verified name.")
        icon = ":material/login:"
        if st.button("Log in", key="log-in", type="primary", icon=icon, width="stretch"):
            if outage := login.outage():
                text.notice("warn", outage, _ADVICE)
                text.script(_ARRIVED)
            else:
                st.login(login.provider)
        elif has_failed:
            why = "It was cancelled or refused, or it took too long."
            text.notice("warn", "The login did not go through.", f"{why} {_ADVICE}")
    else:  # Streamlit would go through the whole login, and then ignore it without a word.
        text.muted(f"The login works only at {origin}.")
        address = f"{origin}{url.path}?{urlencode(st.query_params.to_dict())}".removesuffix("?")
        st.link_button("Open Signoff there", address, type="primary", width="stretch")


def _unlisted(login: Login, person: Person) -> None:
    text.heading("You are not on the list")
    text.show("You are logged in as ", text.tag("strong", person.name), ".")
    if doubt := login.doubt(st.user.to_dict()):
        text.notice("warn", "No address of yours counts here.", doubt)
    text.muted("Ask whoever runs this inbox to give you a role, or use another account.")
    st.button("Log out", icon=":material/logout:", width="stretch", on_click=access.log_out)
