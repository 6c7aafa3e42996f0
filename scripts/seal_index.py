"""Pack every shipped release into the sealed file, without extracting anything again.

That makes the wheel smaller, but adds the whole index to the repository's history.
"""

from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index

if __name__ == "__main__":
    store.seal(Index.load(store.BUNDLED).stored, store.BUNDLED)
