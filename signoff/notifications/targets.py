"""Where messages are sent. The only code that sees Apprise, or a URL with its secrets."""

import hashlib
from dataclasses import replace

from signoff.errors import InvalidInput
from signoff.notifications.message import Message

_TYPES = {"failed": "failure", "overdue": "warning", "waiting": "info"}
# Apprise hands these plain text as it is, and they read it as Markdown.
_READ_MARKDOWN = ("Discord", "Mattermost")


class Target:
    def __init__(self, url: str, number: int, setting: str) -> None:
        try:
            from apprise import Apprise, AppriseAsset
        except ImportError:
            raise InvalidInput(
                f"{setting} needs Apprise: install it with pip install 'signoff[notify]'."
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
            raise InvalidInput(f"URL {number} of {setting} is not one that Apprise can use.")
        self._apprise = Apprise(plugin, asset=asset)
        self._format = plugin.resolve_format("text").value
        self._room = plugin.body_maxlen - len("\r\n")  # Some get the title as a first line.
        self.number, self.service = number, str(plugin.service_name)
        # It is stored, and a quick hash would let a copy of the database give a password away.
        self.id = hashlib.pbkdf2_hmac("sha256", url.encode(), b"signoff", 100_000).hex()[:16]

    def send(self, message: Message) -> bool:
        # A service would refuse one that is too long, at every try. The title keeps the counts.
        while len(message.lines) > 1 and len(message.title + self._body(message)) > self._room:
            message = replace(message, lines=message.lines[:-1])
        with self._apprise.notify(
            self._body(message), message.title, _TYPES[message.gravest], body_format=self._format
        ) as result:
            return bool(result)

    def _body(self, message: Message) -> str:
        if self._format == "html":
            return message.as_html()
        if self._format == "markdown" or self.service in _READ_MARKDOWN:
            return message.as_markdown()
        return message.as_text()


def targets_of(urls: str, setting: str) -> list[Target]:
    listed = urls.split()
    return [Target(url, listed.index(url) + 1, setting) for url in dict.fromkeys(listed)]
