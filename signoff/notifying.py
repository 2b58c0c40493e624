"""Tells people that something waits."""

from signoff.desk import Desk
from signoff.settings import Settings


def start(desk: Desk, settings: Settings) -> None:
    """Notifies for as long as the desk is open."""
