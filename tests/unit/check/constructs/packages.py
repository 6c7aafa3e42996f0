# run: check pkg
# run: check pkg/sub/mine.py

# file: pkg/__init__.py
from .flags import OLD
if OLD:
    from . import old_only

# file: pkg/flags.py
from vllm_compat import vllm_version_is
OLD = vllm_version_is("1.0")
def _helper(): import vllm.in_flags

# file: pkg/old_only.py
import vllm.gone

# file: pkg/base.py
from vllm.engine import Engine
from vllm.utils import *
class Base(Engine): ...

# file: pkg/sub/mine.py
import pkg.flags
from .. import base, flags
from ..base import Base, kept
from pkg.flags import OLD as IS_OLD

class Mine(Base):
    def read(self):
        self.stats

class ByModule(base.Base):
    def read(self):
        self.stats

kept()
if IS_OLD: import vllm.gone
if not flags.OLD: import vllm.gone
if pkg.flags.OLD: import vllm.gone

# file: pkg/unrelated.py
from pkg.sub.mine import IS_OLD
from pkg.sub import mine
def _helper(): import vllm.in_unrelated
if IS_OLD: _helper()
mine.Mine()
