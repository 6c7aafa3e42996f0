# An unresolved base comes before Platform in the MRO and may define the hook. docs/check.md
# promises silence behind an unknown base.
# run: check . --vllm 0.30.0
"""Another package's platform, later among the bases, supplies the hook."""
from some_vendor.platform import VendorPlatform  # derives from Platform, defines manual_seed_all
from vllm.platforms.interface import Platform
from vllm.utils.torch_utils import set_random_seed


class Extras(Platform):
    def describe(self):
        return "extras"


class Combined(Extras, VendorPlatform):
    device_type = "vendor"


def start():
    set_random_seed(0)
