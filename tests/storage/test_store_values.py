from signoff import Desk


def test_store_gives_back_a_value_that_is_no_mapping(tmp_path):
    with Desk.open(tmp_path / "signoff.db", {}, workers=0) as desk:
        desk.store.put(("memory",), "words", "Be brief.")
        desk.store.put(("memory",), "fields", {"tone": "brief"})
        assert desk.store.get(("memory",), "words").value == "Be brief."
        found = {record.key: record.value for record in desk.store.search(("memory",))}
        assert found == {"words": "Be brief.", "fields": {"tone": "brief"}}
