"""What tells an item from others: alone when it is made, and among its neighbours in a list."""

from signoff.subjects.item_subject import adds_to_card, describe
from signoff.subjects.masking import masked
from signoff.subjects.neighbours import told_apart

__all__ = ["adds_to_card", "describe", "masked", "told_apart"]
