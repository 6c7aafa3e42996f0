"""The objects that answer questions about vLLM's API, put together."""

from ..storage.index import Index
from .bodies import Bodies
from .classes import Classes
from .conduct import Conduct
from .definitions import Definitions
from .names import Names
from .overlay import NoOverlay, Overlay
from .reader import Reader
from .roles import Roles
from .usage import Usage


class Api:
    """Each part answers for the release that `reader` is asking about."""

    def __init__(self, index: Index, overlay: Overlay | None = None) -> None:
        if overlay is None:
            overlay = NoOverlay()
        self.index = index
        self.reader = Reader(index)
        self.facts = Definitions(self.reader, overlay)
        self.names = Names(self.reader, self.facts, overlay)
        self.classes = Classes(self.reader, self.facts, self.names)
        self.bodies = Bodies(self.reader)
        self.usage = Usage(self.reader)
        self.conduct = Conduct(self.reader)
        self.roles = Roles(self.reader, self.names)
