"""The place of a cell in the source follows its row."""

import pytest

from signoff.kit.spans import still_true

TEA, JAM = {"name": "Tea", "count": 1, "price": 3}, {"name": "Jam", "count": 1, "price": 4}
SPANS = {"rows": [[0, 9]], "rows.0.count": [[1, 2]], "rows.1.count": [[5, 6]]}
SPANS |= {"rows.1.price": [[7, 8]]}


@pytest.mark.parametrize(
    ("rows", "starts"),
    [
        ([TEA, JAM], {"rows": 0, "rows.0.count": 1, "rows.1.count": 5, "rows.1.price": 7}),
        ([JAM, TEA], {"rows.1.count": 1, "rows.0.count": 5, "rows.0.price": 7}),
        ([JAM | {"price": 5}], {"rows.0.count": 5}),
        ([{"name": "Oil", "count": 1, "price": 9}, TEA], {"rows.1.count": 1}),
        (None, {}),
    ],
    ids=["kept", "reordered", "removed and corrected", "replaced", "emptied"],
)
def test_only_unchanged_cells_keep_their_spans(rows, starts):
    kept = still_true(SPANS, {"rows": [TEA, JAM]}, {"rows": rows})
    assert {path: at[0][0] for path, at in kept.items()} == starts
