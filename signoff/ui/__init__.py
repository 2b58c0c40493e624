"""Widgets and the page shell. With app.py and pages/, the only importers of Streamlit."""
