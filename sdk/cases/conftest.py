from contextlib import ExitStack, closing

import pytest

from rig import Driver, Proxy, Server


def pytest_addoption(parser):
    parser.addoption("--driver", required=True, help="the command that starts a client's driver")


@pytest.fixture(scope="session")
def driver_command(request):
    return request.config.getoption("--driver")


@pytest.fixture(scope="session")
def client(driver_command):
    """Each case opens a client of its own in it."""
    with closing(Driver(driver_command)) as driver:
        yield driver


@pytest.fixture
def keep():
    """Closes what it is given when the case ends."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def server(tmp_path, keep):
    """Has `default`, the segment `orders`, the counter `tickets` and the serial `bills`."""
    server = keep(Server(tmp_path))
    server.create("orders", kind="segment")
    server.create("tickets", kind="counter")
    server.create("bills", kind="serial", pattern="B/{scope}/{n:4}")
    return server


@pytest.fixture
def other(server, tmp_path, keep):
    """A second server on the same store."""
    return keep(Server(tmp_path))


@pytest.fixture
def proxy(server, keep):
    return keep(Proxy(server))
