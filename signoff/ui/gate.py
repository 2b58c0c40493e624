"""The pages before the inbox, for a visitor who has not logged in or is not listed."""

from urllib.parse import urlencode, urlsplit

import streamlit as st

from signoff.items import Person
from signoff.login import Login, verified_email
from signoff.ui import access, text
from signoff.ui.identity import Stranger

# A login ends at the Inbox. The tab itself keeps the link that it came by, so that two tabs do not
# mix theirs up, and no address from outside is ever followed.
_KEEP = 'sessionStorage.setItem("signoff_link", location.pathname + location.search)'
_DROP = 'sessionStorage.removeItem("signoff_link")'
_FOLLOW = f"""{{
  const link = sessionStorage.getItem("signoff_link");
  {_DROP};
  if (link && link !== location.pathname) location.replace(location.origin + link);
}}"""


def draw(stranger: Stranger, *, at_start: bool) -> None:
    """`at_start` is for the Inbox with no filter, which is where the provider sends people."""
    if not at_start:
        text.script(_KEEP)
    with st.container(key="gate", border=True):
        text.show("Signoff", css="so-wordmark")
        if stranger.person:
            _unlisted(stranger.person)
        else:
            _log_in(stranger.login)


def resume(*, at_start: bool) -> None:
    """Take someone who has just logged in to the link that they had opened."""
    text.script(_FOLLOW if at_start else _DROP)


def _log_in(login: Login) -> None:
    text.heading("Log in to continue")
    origin = login.origin.replace("{port}", str(st.get_option("server.port")))
    here = urlsplit(st.context.url or origin)
    if here.hostname == urlsplit(origin).hostname:
        text.muted("This inbox is for its team. Your decisions are kept under your verified name.")
        if st.button("Log in", type="primary", icon=":material/login:", width="stretch"):
            st.login(login.provider)
    else:  # Streamlit would go through the whole login, and then ignore it without a word.
        text.muted(f"The login works only at {origin}.")
        address = f"{origin}{here.path}?{urlencode(st.query_params.to_dict())}".removesuffix("?")
        st.link_button("Open Signoff there", address, type="primary", width="stretch")


def _unlisted(person: Person) -> None:
    text.heading("You are not on the list")
    claims = st.user.to_dict()
    text.show("You are logged in as ", text.tag("strong", person.name), ".")
    if claims.get("email") and not verified_email(claims):
        lead = "Your e-mail address is not verified."
        text.notice("warn", lead, f"{claims['email']} counts once your provider has confirmed it.")
    text.muted("Ask whoever runs this inbox to give you a role, or use another account.")
    st.button("Log out", icon=":material/logout:", width="stretch", on_click=access.log_out)
