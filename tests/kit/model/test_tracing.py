import json
import os
import subprocess
import sys
from email import message_from_bytes
from pathlib import Path

from tests.support.model_server import KEY, Response, changes, error, serving

# In a process of its own, because LangSmith reads its variables once.
REVIEW = """
import sys
from langchain_core.tracers.langchain import wait_for_all_tracers
from pydantic import BaseModel
from signoff import Desk
from signoff.kit import review_graph

class Booking(BaseModel):
    venue: str

with Desk.open(sys.argv[1], {"booking": review_graph(Booking, print)}) as desk:
    desk.wait(desk.submit("booking", "The Ritz", thread_id="t-1").id)
    desk.retry("t-1", by="lee")
    print(desk.decide(desk.wait("t-1").items[0].id, "reply", "Lieber ins Savoy", by="lee").id)
    desk.wait("t-1")
wait_for_all_tracers()
"""


def runs_in(uploads):
    runs = {}
    for content_type, body in uploads:
        for part in message_from_bytes(f"Content-Type: {content_type}\n\n".encode() + body).walk():
            if name := part.get_param("name", header="Content-Disposition"):
                _, run_id, *field = name.split(".")
                value = json.loads(part.get_payload(decode=True))
                runs.setdefault(run_id, {}).update({field[0]: value} if field else value)
    return list(runs.values())


def test_runs_are_traced_with_their_ids_and_without_secrets(model_server, tmp_path):
    uploads = []

    def langsmith(path, headers, body):
        if path.endswith("/runs/multipart"):
            uploads.append((headers["content-type"], body))
        return Response({})

    echo = Response(error(401, f"Wrong key {KEY}").body, 401, {"X-Seen": KEY})
    model_server.says(echo, {"venue": "Ritz"}, {"intent": "edit"}, changes(venue=f"Savoy {KEY}"))
    with serving(langsmith) as address:
        settings = {
            "LANGSMITH_TRACING": "true",
            "LANGSMITH_ENDPOINT": address,
            "LANGSMITH_API_KEY": "lsv2-test",
            "LANGSMITH_DISABLE_RUN_COMPRESSION": "true",
            "OPENAI_BASE_URL": model_server.url.replace("//", "//kim:open-sesame@"),
        }
        done = subprocess.run(
            [sys.executable, "-c", REVIEW, tmp_path / "signoff.db"],
            cwd=Path(__file__).parents[3],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            timeout=60,
        )
    assert done.returncode == 0, done.stderr

    decision = done.stdout.strip()
    asked = sorted(
        (r for r in runs_in(uploads) if r["run_type"] == "llm"), key=lambda r: r["start_time"]
    )
    ids = ("graph_id", "thread_id", "decision_id")
    assert [(run["name"], *map(run["extra"]["metadata"].get, ids)) for run in asked] == [
        ("extract", "booking", "t-1", None),
        ("extract", "booking", "t-1", None),
        ("reply", "booking", "t-1", decision),
        ("edit", "booking", "t-1", decision),
    ]
    assert "refused access" in asked[0]["error"]
    sent = f"{uploads} {done.stderr}"
    assert KEY not in sent
    assert "open-sesame" not in sent
