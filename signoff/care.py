"""What an operator does to a desk's data as a whole."""

from signoff.desk import Desk
from signoff.storage.vitals import Health, Vitals


class Care:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._database = desk, desk._database

    def health(self) -> Health:
        return Vitals(self._database).health()
