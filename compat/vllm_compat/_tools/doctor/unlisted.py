"""The fields and switches of the installed vLLM that are in none of a shim's lists."""

from ..._bridges.resolving import resolve
from ..._core.errors import MissingNameError
from ..._shims.common.declaration import Shim
from ..._shims.common.record_fields import vllm_classes, vllm_fields
from ..._shims.common.switch_reads import installed_source, switches_read
from ..._shims.common.understanding import lists_for


def unlisted(shim: Shim) -> list[str]:
    labels = switches_read(shim.switches.addresses(), installed_source) - shim.switches.listed
    for record in shim.records:
        try:
            cls = resolve(record.address)
        except MissingNameError:
            continue
        lists = lists_for(shim.records, (each.__name__ for each in vllm_classes(cls)))
        for field in vllm_fields(cls):
            if not any(field.name in each.listed for each in lists):
                labels.add(field.label)
    return sorted(labels)
