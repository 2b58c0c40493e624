"""The invoice workflow's record, and the rules that read one without a model."""
