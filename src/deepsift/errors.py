"""Every error that Deepsift raises on purpose. A message names the cause and the cure."""


class DeepsiftError(Exception):
    """The job could not be done."""


class InputError(DeepsiftError):
    """An argument, a setting or a user's file is wrong."""


class NotFoundError(InputError):
    """The topic, page or other thing that was named does not exist."""


class WorkspaceError(DeepsiftError):
    """The workspace cannot be read or written."""


class EngineError(DeepsiftError):
    """A search engine or a keyword tool failed. `transient` if asking again later may work."""

    def __init__(self, message: str, *, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient


class FetchError(DeepsiftError):
    """A request got no usable response. `transient` if sending it again later may work."""

    def __init__(self, message: str, *, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient


class RefusedAddressError(FetchError):
    """The address guard stopped a connection, so nothing was sent."""


class ProxyError(DeepsiftError):
    """The proxy does not work. No site is to blame, so the work stops and nothing is marked."""
