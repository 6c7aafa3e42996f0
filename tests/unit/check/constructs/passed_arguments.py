import vllm.utils
from vllm import __version_tuple__ as version

def by_a_literal(first, wants_old=False):
    if wants_old:
        vllm.utils.old(first)  # Code outside the backend may pass True.
by_a_literal(1)

def by_default(first, is_old=version < (2,)):
    if is_old:
        vllm.utils.old(first)  # No finding.
by_default(True)

def keyword_only(*rest, is_old=version < (2,)):
    if is_old:
        vllm.utils.old(rest)  # No finding.
keyword_only(True, True)

class Helper:
    def through_the_class(self, is_old, is_new):
        if is_old:
            vllm.utils.old(1)  # No finding.
        if is_new:
            vllm.utils.old(2)

    def through_an_instance(self, is_old, is_new):
        if is_old:
            vllm.utils.old(3)  # No finding.
        if is_new:
            vllm.utils.old(4)

    @staticmethod
    def static(is_old, is_new):
        if is_old:
            vllm.utils.old(5)  # No finding.
        if is_new:
            vllm.utils.old(6)

Helper.through_the_class(Helper(), version < (2,), version >= (2,))
Helper().through_an_instance(version < (2,), version >= (2,))
Helper.static(version < (2,), version >= (2,))
