"""A caller's JSON Schema is refused in one sentence, or is safe to validate with."""

import json

import pytest
from referencing.exceptions import Unresolvable

from signoff.errors import InvalidAnswer
from signoff.formats.changes import check_whole
from signoff.kit.form import Form
from signoff.kit.outside_input import check_schema

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 9} for n in range(8)} | {"d8": {}}


def with_field(shape, **rest):
    return {"type": "object", "properties": {"a": shape}, **rest}


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (True, "must be a JSON object"),
        ({"type": "string"}, "must describe an object"),
        ({"properties": []}, "not valid JSON Schema at properties"),
        (with_field({"type": "text"}), "not valid JSON Schema at properties.a.type"),
        (with_field(5), "not valid JSON Schema"),
        (with_field({"$ref": "#/$defs/missing"}), "leads to no part"),
        (with_field({"$ref": "other.json"}), "nothing is fetched"),
        (with_field({"$ref": "#/type"}), "leads to no part"),
        (with_field({"$ref": []}), "leads to no part"),
        (with_field({"$ref": "#"}), "in a circle"),
        ({"$ref": "#/$defs/d0", "$defs": DOUBLING}, "too large"),
        (with_field({"enum": ["x" * 100] * 1000}), "too large"),
        (with_field({"pattern": "("}), "is not valid"),
        (with_field({"pattern": "(?=a)b"}), "look-around"),
        (with_field({"pattern": "(a{1,99}){1,99}"}), "patterns are too large"),
        (with_field({"patternProperties": {"a": {}}}), "patternProperties"),
    ],
)
def test_a_schema_that_cannot_be_used_is_refused(schema, words):
    with pytest.raises(ValueError, match=words):
        check_schema(schema)


def test_references_are_written_out_and_keep_the_rules_beside_them():
    shape = {"$ref": "#/definitions/small", "minimum": 2, "title": "Count"}
    form = Form(check_schema(with_field(shape, definitions={"small": {"maximum": 5}})))
    assert "$ref" not in json.dumps(form.schema)
    assert [bool(form.check({"a": n})[1]) for n in (1, 3, 6)] == [True, False, True]
    assert form.title("a") == "Count"


def test_a_pattern_that_would_backtrack_for_years_is_only_an_error():
    shape = {"$schema": DRAFT_7, "type": "string", "pattern": "^(a+)+$"}
    schema, data = check_schema(with_field(shape)), {"a": "a" * 100 + "!"}
    assert "does not match" in Form(schema).check(data)[1]["a"]
    with pytest.raises(InvalidAnswer):
        check_whole(data, schema)


def test_rows_are_unique_unless_they_are_equal_as_json():
    form = Form(with_field({"uniqueItems": True}))
    assert form.check({"a": [{"n": [n]} for n in [True, *range(20_000)]]})[1] == {}
    assert "non-unique" in form.check({"a": [{"n": 1, "m": 2}, {"m": 2, "n": 1.0}]})[1]["a"]


def test_an_authors_own_pattern_may_look_ahead():
    form = Form(with_field({"pattern": "^(?!test)"}))
    assert [bool(form.check({"a": text})[1]) for text in ("test", "real")] == [True, False]


def test_a_form_never_reads_what_a_reference_points_to(tmp_path):
    (file := tmp_path / "text.json").write_text('{"type": "string"}')
    with pytest.raises(Unresolvable):
        Form(with_field({"$ref": file.as_uri()})).check({"a": 1})
