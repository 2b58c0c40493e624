"""The words of four languages, and reading a reply by them."""
