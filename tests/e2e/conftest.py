"""Fixtures that drive the real binary, and the closing line of the test run."""

import pytest
from browser import Browser
from driver import Driver
from mock_github import GitHub, serve


@pytest.fixture
def fuzzmend(tmp_path):
    """A Driver with a home, state, out and work folder of its own."""
    return Driver(tmp_path)


@pytest.fixture(scope="module")
def module_fuzzmend(tmp_path_factory):
    """The same, shared by a module, so that several tests can read one run."""
    return Driver(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="module")
def module_browser():
    with Browser() as chromium:
        yield chromium


@pytest.fixture
def browser(module_browser):
    """Headless Chromium on a blank page, with empty logs."""
    module_browser.reset()
    return module_browser


@pytest.fixture
def github():
    """A mock of a private repository, whose token may do all that the action asks for."""
    with serve(GitHub()) as site:
        yield site


def pytest_collection_modifyitems(items):
    """Files with a few long tests go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.stem not in ("test_week", "test_action", "test_uninitialised"))


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    count = {kind: len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")}
    skipped = f", {count['skipped']} skipped" if count["skipped"] else ""
    print(f"{count['passed']} passed, {count['failed'] + count['error']} failed{skipped}")
