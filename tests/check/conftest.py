import pytest

from signoff import check as checks
from signoff.catalog import Catalog
from tests.check import graphs


@pytest.fixture
def check():
    def run(make, input=None, **options):
        graphs.effects.clear()
        catalog = Catalog({"g": make()})
        default = "Pay Kim" if catalog["g"].takes_text else {"amount": 40}
        return checks.check(catalog, "g", input or default, **options)

    return run
