"""The places that messages go to. The only code that sees Apprise, or a URL with its secrets."""

import hashlib

from signoff.errors import InvalidInput
from signoff.notifying.message import Message

_TYPES = {"failed": "failure", "overdue": "warning", "waiting": "info"}


class Target:
    def __init__(self, url: str, number: int) -> None:
        try:
            from apprise import Apprise, AppriseAsset
        except ImportError:
            raise InvalidInput(
                "SIGNOFF_NOTIFY needs Apprise: install it with pip install 'signoff[notify]'."
            ) from None

        # With no pictures, which a reader's client would fetch from a third party.
        asset = AppriseAsset(
            app_id="Signoff",
            app_desc="Signoff",
            image_url_mask="",
            image_url_logo="",
            interpret_emojis=False,
            async_mode=False,
        )
        try:
            plugin = Apprise.instantiate(url, asset=asset)
        except Exception:  # Its message may quote the URL.
            plugin = None
        if plugin is None:
            raise InvalidInput(f"URL {number} of SIGNOFF_NOTIFY is not one that Apprise can use.")
        self._apprise = Apprise(plugin, asset=asset)
        self._format = plugin.resolve_format("text").value
        self.number, self.service = number, str(plugin.service_name)
        # It is stored, and a quick hash would let a copy of the database give a password away.
        self.id = hashlib.pbkdf2_hmac("sha256", url.encode(), b"signoff", 100_000).hex()[:16]

    def send(self, message: Message) -> bool:
        body = {"html": message.as_html, "markdown": message.as_markdown}.get(
            self._format, message.as_text
        )
        with self._apprise.notify(
            body(), message.title, _TYPES[message.gravest], body_format=self._format
        ) as result:
            return bool(result)


def targets_of(urls: str) -> list[Target]:
    listed = urls.split()
    return [Target(url, listed.index(url) + 1) for url in dict.fromkeys(listed)]
