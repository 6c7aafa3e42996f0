# run: history Plain
# run: history Derived
# run: history KeywordOnly
# run: history NoInit
# run: history Foreign
# run: history Forwards
# run: history ByNew
# run: history Status
# run: history Options
# run: history Outer.Inner

# file: vllm/records.py
import enum
import other
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import TYPE_CHECKING, ClassVar, Generic, TypedDict
from pydantic import Field
@dataclass
class Plain(Generic[T]):
    required: int
    still_required: int = Field(..., gt=0)
    made: list = field(default_factory=list)
    given: int = Field(1)
    seed: InitVar[int] = 0
    shared: ClassVar[int] = 0
    derived: int = field(init=False)
    _: KW_ONLY
    last: int = 0
    if TYPE_CHECKING:
        for_types: int
@dataclass
class Derived(Plain):
    given: int
    added: int = 0  # vLLM >=2
@dataclass(kw_only=True, frozen=True)
class KeywordOnly:
    first: int
    second: int = field(kw_only=False)
@dataclass(init=False)
class NoInit(KeywordOnly):
    third: int
@dataclass
class Foreign(other.Base):
    own: int
class Forwards(KeywordOnly):
    def __init__(self, *args, **kwargs): ...
class ByNew:
    def __new__(cls, a): ...
class Status(enum.IntEnum):
    RUNNING = 1
    PAUSED = 2  # vLLM <2
    DONE, FAILED = 3, 4  # vLLM >=3
    _order = 0
class Options(TypedDict, total=False):
    size: int
    device: str  # vLLM >=2
class Outer:
    class Inner:
        def __init__(self, a): ...
