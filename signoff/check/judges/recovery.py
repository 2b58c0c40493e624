"""Line 7: what came of the failures that the check forced."""

from signoff.check.report import Finding
from signoff.check.walk import Walk
from signoff.domain.words import counted


def judge(walk: Walk) -> Finding:
    failures = walk.failing.failures
    recovered = [failure for failure in failures if failure.recovered]
    siblings = sum(len(failure.siblings) for failure in recovered)
    held = f"It recovered from {counted(len(recovered), 'forced failure')} with its state"
    held += f", and kept the work of {counted(siblings, 'sibling')}." if siblings else "."
    if walk.failing.faults or walk.stop:
        return walk.verdict(walk.failing.faults, held if recovered else "")
    if not failures:
        said = "No node could be made to fail without running other code again or a handler."
        return Finding("HOLD", said)
    if lost := next((failure.run.name for failure in failures if not failure.recovered), None):
        return Finding("HOLD", f"{lost} did not take up its task again after its failure.", lost)
    return Finding("PASS", held)
