"""What a form calls each entry of a list."""

import re

# Listed, since no rule tells "Lines" from "News", "Series" or the French "Frais".
_NOUNS = """
    account action address amount answer article attachment attendee author booking call candidate
    category change charge comment company contact context course customer day document edit email
    employee entry event expense field file finding flight guest image invoice issue item job leg
    line link location meeting member message note operation option order page part participant
    passenger payee payment plan position post price product project query question recipient
    record refund request result role row rule section shipment skill slot source step stop tag
    task ticket todo trail transaction transfer update user
"""
_SINGULARS = {re.sub("(?<=s)$", "e", re.sub("(?<!a)y$", "ie", n)) + "s": n for n in _NOUNS.split()}
_SINGULARS |= {"people": "person", "children": "child"}
_PHRASE = re.compile(r"\b(of|to|for|in|on|by|per|with|from|and|or)\b", re.IGNORECASE)


def label(of_list: str, number: int) -> str:
    """For example "Line 2", "Education 2", or "Analyses, entry 2" if the singular is not sure."""
    name = of_list.rpartition(" › ")[2]
    last = name.rpartition(" ")[2]
    if (one := _SINGULARS.get(last.lower())) and not _PHRASE.search(name):
        one = one.upper() if last.isupper() else last[0] + one[1:]
        return f"{of_list.removesuffix(last)}{one} {number}"
    may_be_plural = re.search("(?<!s)s$", last.lower())
    return f"{of_list}, entry {number}" if may_be_plural else f"{of_list} {number}"


def reworded(whole: str) -> str:
    """A graph's faults and stored drafts may name an entry as "Lines 2"."""
    parts = []
    for part in whole.split(" › "):
        found = re.fullmatch(r"(.+) ([1-9]\d{0,8})", part)
        parts.append(label(found[1], int(found[2])) if found else part)
    return " › ".join(parts)
