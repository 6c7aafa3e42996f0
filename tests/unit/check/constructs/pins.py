# run: check . --vllm 1.0,3.0
# run: check .

# file: by_a_helper/__init__.py
import os, vllm
def _check():
    if vllm.__version__ != "2.0": raise RuntimeError
def register():
    _check()
    from . import patches
# file: by_a_helper/patches.py
import vllm.behind_a_helper

# file: on_import/__init__.py
from vllm_compat import require_vllm
require_vllm("==2.0")
import vllm.behind_require_vllm

# file: unreadable/plugin.py
import os, vllm
def register():
    if not os.getenv("ENABLED"): return
    if not os.environ.get("SKIP"):
        if vllm.__version__ != pinned(): raise RuntimeError
    import vllm.behind_an_unreadable_pin

# file: in_a_platform/platform.py
import vllm
from vllm.platforms.interface import Platform
from . import checks
class MyPlatform(Platform):
    def check_and_update_config(cls, config):
        checks.check()
    def other(self): import vllm.beside_a_platforms_pin
# file: in_a_platform/__init__.py
def register(): return "in_a_platform.platform.MyPlatform"
# file: in_a_platform/checks.py
import vllm
def check():
    assert vllm.__version__ == "2.0"
    import vllm.behind_an_assertion

# file: with_an_else/__init__.py
import vllm
def register():
    if vllm.__version__ == "2.0": import vllm.in_the_only_branch
    else: raise RuntimeError
    return "address"

# file: branches/__init__.py
import vllm
if vllm.__version__ == "1.0": pass
elif vllm.__version__ == "2.0": import vllm.in_one_branch_of_several
else: raise RuntimeError
import vllm.after_the_branches

# These are guards.
# file: optional/__init__.py
import vllm
from vllm_compat import require_vllm
def register():
    if vllm.settings():
        require_vllm("==2.0")
        import vllm.in_a_branch
        _chosen()
    try: from . import tried
    except RuntimeError: pass
def _chosen():
    require_vllm("==2.0")
    import vllm.in_a_chosen_function
def feature(argument):
    require_vllm("==2.0")
    import vllm.in_a_feature
def enable_it():
    require_vllm("==2.0")
    import vllm.in_a_switch
def plugin_builder():
    require_vllm("==2.0")
    return vllm.in_a_builder()
class Feature:
    def __init__(self):
        require_vllm("==2.0")
        import vllm.in_a_class
# file: optional/tried.py
from vllm_compat import require_vllm
require_vllm("==2.0")
import vllm.in_a_tried_module
# file: tests/test_old.py
from vllm_compat import require_vllm
require_vllm("==2.0")
import vllm.in_a_test

# file: vllm/__init__.py
def settings(): ...
# file: vllm/platforms/interface.py
class Platform:
    def check_and_update_config(cls, config): ...
    def other(self): ...
