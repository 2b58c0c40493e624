import tomllib

import pytest

from signoff import check as checks
from signoff.catalog.catalog import Catalog
from signoff.config.signoff_toml import read
from tests.check import graphs


@pytest.fixture
def check():
    def run(make, input=None, toml=None, **options):
        graphs.effects.clear()
        catalog = Catalog({"g": make()})
        default = "Pay Kim" if catalog["g"].takes_text else {"amount": 40}
        options["config"] = read(tomllib.loads(toml or ""))
        return checks.check(catalog, "g", input or default, **options)

    return run
