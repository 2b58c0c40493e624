import os

import pytest
from hypothesis import HealthCheck, settings

# Seeded, so that a run which passes here passes everywhere.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A developer's own key, tracing or settings must not reach any test, or a process that it starts.
for name in os.environ.keys() - {"SIGNOFF_TEST_CHROMIUM", "SIGNOFF_REDRAW"}:
    if name.startswith(("OPENAI_", "LANGSMITH_", "LANGCHAIN_", "SIGNOFF_")):
        del os.environ[name]


@pytest.fixture(scope="session")
def cluster():
    from tests.postgres import Cluster

    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def url(cluster):
    """That of a Postgres database with Signoff's tables, and nothing in them."""
    with cluster.database() as url:
        yield url
