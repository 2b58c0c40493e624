"""From a schema to a form's fields, and from typed values to changes. Nothing is drawn."""
