import pytest

from signoff.check.answers import read_answers
from signoff.errors import InvalidInput
from tests.check import graphs

ANSWERS = ["approve", {"action": "reply", "value": "déjà\u2028vu"}, False]
LINES = ['"approve"', '{"action": "reply", "value": "déjà\u2028vu"}', "false"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", "[\n" + ",\n".join(LINES) + "\n]"),
        ("a.jsonl", "\n".join(LINES)),
        ("a.txt", "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n"),
    ],
)
def test_a_list_and_lines_are_read_alike(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_answers(tmp_path / name) == ANSWERS


@pytest.mark.parametrize(
    ("text", "said"), [(" \n", "no answers"), ("true\nyes", "Line 2"), ("[\n1,\n?]", "Line 3")]
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, text, said):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InvalidInput, match=said):
        read_answers(tmp_path / "a.json")


def test_a_lone_list_in_json_lines_is_not_guessed_at(tmp_path):
    (tmp_path / "a.jsonl").write_text("[false]")
    with pytest.raises(InvalidInput, match="could be a list of answers or one"):
        read_answers(tmp_path / "a.jsonl")


@pytest.mark.parametrize(
    ("answer", "paid"),
    [("Approve", 1), (False, 0), ({"action": "edit", "value": {"name": "lee"}}, 1)],
)
def test_an_answer_decides_whether_the_tool_runs(check, answer, paid):
    assert check(graphs.agent, answers=[answer]).passes(strict=True)
    assert graphs.effects.count("pay") == paid


@pytest.mark.parametrize("answer", [False, 0, None, {}, "approve", {"action": "approve"}])
def test_a_plain_question_gets_the_value_as_it_is(check, answer):
    def make():
        return graphs.line(review=graphs.review, end=lambda s: graphs.effects.append(s["log"]))

    check(make, answers=[answer])
    assert repr(graphs.effects[-1]) == repr([answer])


def test_when_the_answers_run_out_an_approved_action_is_not_run_again(check):
    def pay_and_ask(state):
        graphs.effects.append("pay")
        return graphs.review(state)

    report = check(lambda: graphs.line(review=graphs.review, pay=pay_and_ask), answers=[True])
    assert graphs.effects.count("pay") == 1
    assert (report.lines[3].verdict, report.lines[3].node) == ("HOLD", "pay")
    assert (report.passes(strict=False), report.passes(strict=True)) == (True, False)


def test_it_stops_at_the_limit_of_pauses(check):
    report = check(graphs.functional, approve_all=True, max_pauses=1)
    assert "limit of 1 pause." in report.lines[3].detail
    assert "pay" not in graphs.effects


def test_an_answer_that_does_not_fit_runs_nothing_and_does_not_pass(check):
    report = check(graphs.agent, answers=[{"action": "edit", "value": {"nmae": "lee"}}])
    assert report.misfit.startswith("Answer 1 does not fit")
    assert not report.passes(strict=False)
    assert "pay" not in graphs.effects
