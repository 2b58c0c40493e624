"""How well the `invoice` workflow reads without a model. docs/accuracy.md describes the labels.

python -m benchmarks.invoices FOLDER
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from graphs.invoices.rules import extract
from signoff.files.documents import read_document
from signoff.kit import Case
from signoff.kit.values import to_json

FIELDS = ("vendor", "number", "issued", "due", "currency", "tax", "total")
NUMBERS = ("quantity", "unit_price", "amount")


def compare(read: dict[str, Any], expected: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """For each value that is printed or was read: its field, the verdict, and what was read."""
    for name in FIELDS:
        if name in read:
            yield name, "right" if read[name] == expected.get(name) else "wrong", read[name]
        elif name in expected:
            yield name, "blank", None
    left = list(expected["lines"])
    for line in read.get("lines", []):
        twin = next((one for one in left if one[1:] == [line[name] for name in NUMBERS]), None)
        yield "lines", "right" if twin else "wrong", line
        if twin:
            left.remove(twin)
            words = line.get("description")
            verdict = "blank" if not words else "right" if twin[0] in words else "wrong"
            yield "descriptions", verdict, words
    yield from (("lines", "blank", None) for _ in left)


def main(folder: Path) -> None:
    counts = defaultdict[str, Counter[str]](Counter)
    case = Case(owner="me", today=date.min, store=None, data={})
    for row in (folder / "invoices.jsonl").read_text("utf-8").splitlines():
        expected = json.loads(row)
        text = read_document(expected["file"], (folder / expected["file"]).read_bytes())
        for name, verdict, value in compare(to_json(extract(text, case).values), expected):
            counts[name][verdict] += 1
            if verdict == "wrong":
                print(f"{expected['file']}: wrong {name}: {value}")
    counts["all"] = sum(counts.values(), Counter())
    print("| field | right | blank | wrong |\n| --- | --- | --- | --- |")
    for name in (*FIELDS, "lines", "descriptions", "all"):
        count = counts[name]
        print(f"| {name} | {count['right']} | {count['blank']} | {count['wrong']} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
