"""From a schema to a form's fields, and from typed values to changes.

Nothing is drawn. All that is asked of Streamlit is the browser's locale, in read_numbers.py.
"""
