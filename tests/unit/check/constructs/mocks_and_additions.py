import sys, pytest, unittest, vllm.utils
from unittest import mock

# No finding:
def add(module): module.added = 1
from vllm.utils import added
vllm.utils.added

def test_items(monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm.by_item", mock.Mock())
    sys.modules.update({"vllm.by_update": mock.Mock()})
    with mock.patch.dict("sys.modules", {"vllm.by_dict": mock.Mock()}):
        import vllm.by_item, vllm.by_update, vllm.by_dict
@pytest.mark.skip(reason="old")
def test_skipped(): import vllm.gone
@pytest.mark.xfail
def test_failing(): import vllm.gone
class Tests(unittest.TestCase):
    def test_raising(self):
        with self.assertRaises(ImportError): import vllm.gone

# These stay errors.
def restore(module): module.old = 1
from vllm.utils import old
NAME = "vllm.only_named"
import vllm.only_named
@unittest.skipIf(vllm.__version__ == "1.0", "old")
def test_on_some(): import vllm.gone
@pytest.mark.xfail(other.is_slow)
def test_on_some_machines(): import vllm.gone

# file: stubs.py
import sys
def stub(name): sys.modules[name] = object()
stub("vllm.by_a_helper")
import vllm.by_a_helper
