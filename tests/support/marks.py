import pytest


def slow(case):
    """One case of a parametrised test that `make test` leaves to `make test-all`."""
    return pytest.param(case, marks=pytest.mark.slow)
