"""With content on, what a user wrote arrives as text, and the only link is Signoff's."""

import html
import re

import pytest
import requests
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.slack import NotifySlack
from markdown_it import MarkdownIt

from signoff import Desk
from tests.browser.driving import ask
from tests.browser.workflows import asking
from tests.notifications.receivers import Mailbox

BAITS = [
    "<!channel> <@U1> <https://bait.test|Open> <at>lee</at> @everyone :smile:",
    "[Open](https://bait.test) ![](//bait.test) *a* _b_ `c` ~~d~~ \\*e\\* &lt;f&gt;",
    '<a href="//bait.test">Open</a>\r\nBcc: x@bait.test\n# {{DATE(2026-01-01)}} \u202egnp',
]


@pytest.fixture
def desk(tmp_path):
    with Desk.open(tmp_path / "signoff.db", {"ask": asking}) as desk:
        yield desk


@pytest.fixture
def links(desk):
    return [f"https://desk.test/review?item={ask(desk, bait).id}" for bait in BAITS]


def assert_is_text(shown):
    """`shown` is what a reader sees: every bait in full, with nothing left that would act."""
    assert not re.search(r"<[!@a/h]|@\w|://bait|:smile:|\{\{|\u202e", shown)
    for bait in BAITS:
        plain = " ".join(bait.replace("\u202e", "").split())
        assert plain in shown.replace("\u200b", "").replace("‹", "<")


def assert_html_is_text(page, links):
    assert re.findall(r'<a href="(.*?)">Open</a>', page) == links
    assert set(re.findall(r"<(\w+)", page)) <= {"a", "br", "p"}
    assert_is_text(html.unescape(re.sub(r"<.*?>", "", page)))


def assert_markdown_is_text(body, links):
    assert_html_is_text(MarkdownIt().enable("strikethrough").render(body), links)


def test_in_slack(links, notifier, hook, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{hook.address}")
    notifier("slack://T1/B2/C3?emojis=yes", notify_content=True)(0)
    [message] = hook.received
    text = message["attachments"][0]["text"]
    assert message["mrkdwn"] is False
    assert not set("<>") & set(text)
    assert re.findall(r"https://\S+", text) == links
    assert_is_text(html.unescape(text))


def test_in_teams(links, notifier, hook, monkeypatch):
    def without_tls(url, **options):
        return requests.request("POST", url.replace("https:", "http:"), **options)

    monkeypatch.setattr(requests, "post", without_tls)
    notifier(f"workflows://{hook.address}/flow/signature", notify_content=True)(0)
    card = hook.received[0]["attachments"][0]["content"]
    title, body = (block["text"] for block in card["body"])
    assert "entities" not in card["msteams"]
    assert title == "Signoff: 3 items are waiting for review"
    assert_markdown_is_text(body, links)


def test_where_plain_text_is_read_as_markdown(links, notifier, hook, monkeypatch):
    monkeypatch.setattr(NotifyDiscord, "notify_url", f"http://{hook.address}")
    notifier(f"discord://{'1' * 24}/{'t' * 64} mmost://{hook.address}/t", notify_content=True)(0)
    discord, mattermost = hook.received
    assert_markdown_is_text(discord["content"], links)
    assert_markdown_is_text(mattermost["text"], links)


def test_in_mail(links, notifier, receiver):
    box = receiver(Mailbox)
    url = f"mailto://{box.address}?from=desk@desk.test&to=lee@desk.test&smtp=127.0.0.1"
    notifier(f"{url} {url}&format=html", notify_content=True)(0)
    plain, rich = box.received
    for mail in (plain, rich):
        assert mail["Subject"] == "Signoff: 3 items are waiting for review"
        assert "bait" not in str(mail.items())
    assert plain.get_content_type() == "text/plain"
    assert_is_text(plain.get_content())
    assert_html_is_text(rich.get_body(["html"]).get_content(), links)


def test_long_text_does_not_make_a_message_that_its_service_would_refuse(
    desk, notifier, hook, monkeypatch
):
    monkeypatch.setattr(NotifyDiscord, "notify_url", f"http://{hook.address}")
    for _ in range(3):
        question = {"question": "_" * 100, "data": {"note": "~" * 5000}}
        desk.wait(desk.submit("ask", {"question": question}, owner="*" * 100).id)
    notifier(f"discord://{'1' * 24}/{'t' * 64}", notify_content=True)(0)
    [message] = hook.received
    assert message["content"].startswith("Signoff: 3 items")
    assert message["content"].count("[Open]") == 2
    assert len(message["content"]) <= 2000
