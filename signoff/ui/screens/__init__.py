"""The body of each page but Review, named for its page."""
