"""How well the `invoice` workflow reads without a model. docs/workflows.md has the figures.

    python -m benchmarks.invoices FOLDER

The folder holds PDFs and invoices.jsonl. Each row has `file`, the fields that the invoice states,
and `lines`, each as [a word of its description, quantity, unit price, amount]. A value that is
read and not stated is wrong. The labels are model-labelled, from each PDF's text.

The 13 unseen files are from invoice2data's tests (4), the ZUGFeRD corpus (7) and Microsoft's Azure
AI document processing samples (2), with no scans. Four of them were made by the same program or
body as one of the 12 others on which the parser was tuned. Those 12 give 93 right, 42 blank and
none wrong. The nine wrong descriptions of the first run were units, such as "Stk.".
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from graphs.invoices.rules import extract
from signoff.files.documents import read_source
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
        text = read_source(folder / expected["file"]).text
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
