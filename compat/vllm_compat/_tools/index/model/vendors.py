"""Tell a module that serves one vendor's hardware, by the words of its name."""

from .symbols import Symbol

_VENDOR_BY_WORD = {
    **dict.fromkeys(("aiter", "amd", "rocm"), "amd"),
    **dict.fromkeys(("cuda", "nvidia", "oink"), "nvidia"),
    **dict.fromkeys(("ipex", "xpu"), "xpu"),
    **{word: word for word in ("cpu", "hpu", "neuron", "tpu")},
}


def narrows_to_a_vendor(old: Symbol, new: Symbol) -> bool:
    """Whether the new address is a vendor's, and the old one wasn't that vendor's."""
    return bool(_vendors(new.module) - _vendors(f"{old.module}.{old.name.lower()}"))


def _vendors(name: str) -> set[str]:
    words = name.replace(".", "_").split("_")
    return {_VENDOR_BY_WORD[word] for word in words if word in _VENDOR_BY_WORD}
