import os

# A developer's own key, tracing or settings must not reach any test, or a process that it starts.
for name in os.environ.keys() - {"SIGNOFF_TEST_CHROMIUM", "SIGNOFF_REDRAW"}:
    if name.startswith(("OPENAI_", "LANGSMITH_", "LANGCHAIN_", "SIGNOFF_")):
        del os.environ[name]
