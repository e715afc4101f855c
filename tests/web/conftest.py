from contextlib import ExitStack

import pytest

from deepsift.web.server import listen, serving


@pytest.fixture(scope="module")
def workbench():
    """`workbench(workspace)` serves it on loopback until the module ends, and returns the URL."""
    with ExitStack() as stack:

        def start(workspace, **options):
            stack.callback(workspace.close)  # a late request may have opened it again
            return stack.enter_context(serving(workspace, listen("127.0.0.1", 0, None), **options))

        yield start
