"""The pages, in Streamlit. app.py and pages/ are short scripts that call into this."""
