"""Plain values and their rules. No SQL, no Streamlit and no graph is here."""
