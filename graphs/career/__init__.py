"""What the career workflows share: the records, their vocabulary, and the rules that read them."""
