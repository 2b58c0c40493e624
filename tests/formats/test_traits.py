"""Formats describe themselves, so no other code needs to know one by its name."""

import ast
import pkgutil
from importlib import import_module
from pathlib import Path

from signoff import formats
from signoff.domain.format_traits import TRAITS

PACKAGE = Path(formats.__file__).parents[1]
MAY_KNOW_FORMATS = ("formats", "node_analysis", "domain/items.py")


def test_each_format_has_traits_and_all_traits_have_a_format():
    found = pkgutil.iter_modules(formats.__path__, "signoff.formats.")
    modules = [import_module(each.name) for each in found]

    assert sorted(module.NAME for module in modules if hasattr(module, "NAME")) == sorted(TRAITS)


def test_no_other_module_compares_a_format_or_reads_its_wire():
    files = [*PACKAGE.rglob("*.py"), *(PACKAGE.parent / "pages").glob("*.py")]
    found = [
        f"{file}:{node.lineno}"
        for file in files
        if not any(file.is_relative_to(PACKAGE / each) for each in MAY_KNOW_FORMATS)
        for node in ast.walk(ast.parse(file.read_bytes()))
        if is_attribute(node, "wire") or any(is_attribute(n, "format") for n in compared(node))
    ]

    assert found == [], "Give the formats a trait for this, in domain/format_traits.py."


def is_attribute(node, name):
    return isinstance(node, ast.Attribute) and node.attr == name


def compared(node):
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    return [node.subject] if isinstance(node, ast.Match) else []
