"""The Review page: cards, clicks, the next item and recent decisions."""
