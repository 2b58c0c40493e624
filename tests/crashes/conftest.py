import pytest

from tests.crashes.killing import kill_at_each_write


@pytest.fixture
def sweep(processes, db, tmp_path, open_desk):
    """Gives the threads that were killed, and a new desk that is to recover them."""

    def sweep(make, input, prepare):
        graphs, kills = kill_at_each_write(processes, db, tmp_path, make, input, prepare)
        return open_desk(graphs, workers=1), kills

    return sweep
