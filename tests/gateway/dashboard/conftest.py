import pytest


@pytest.fixture
def gateway(start_gateway):
    return start_gateway(engine="sift")


@pytest.fixture
def visit(page, gateway):
    """Signs in as the admin, and gives a function that opens a page of the dashboard."""
    page.request.post(f"{gateway.url}/api/v1/session", data={"token": gateway.token})
    return lambda address: page.goto(f"{gateway.url}/#/{address}")
