import sqlite3
from contextlib import closing

from signoff.kit.scans import MAX_PAGES
from tests.support.raw_files import image, pdf


def submit_scan(desk, name, content):
    return desk.wait(desk.submit("booking", document=(name, content)).id).items[0]


def test_without_a_model_a_scan_has_an_empty_form(desk):
    item = submit_scan(desk, "venue: Ritz.png", image())
    assert (item.data["venue"], [*item.errors]) == (None, ["venue"])


def test_a_model_reads_a_scans_pages_which_reach_no_checkpoint(desk, model_server, tmp_path):
    model_server.says({"venue": "Ritz", "nights": 2})
    item = submit_scan(desk, "scan.pdf", pdf("", pages=2))
    assert (item.data["venue"], item.unsupported) == ("Ritz", ["venue", "nights"])
    sent = [
        part["image_url"]["url"] for part in model_server.requests[0].body["messages"][1]["content"]
    ]
    assert [url[:23] for url in sent] == ["data:image/jpeg;base64,"] * 2
    with closing(sqlite3.connect(tmp_path / "signoff.db")) as raw:
        start = sent[0][23:80]
        assert not any(
            start in row or start.encode().hex().upper() in row for row in raw.iterdump()
        )


def test_a_scan_that_is_too_long_to_show_whole_is_not_read_in_part(desk, model_server):
    item = submit_scan(desk, "scan.pdf", pdf("", pages=MAX_PAGES + 1))
    assert (item.data["venue"], model_server.requests) == (None, [])
