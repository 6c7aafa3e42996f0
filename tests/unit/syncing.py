"""Made-up releases whose source `sync` can read."""

from made_up import files_of, index_of
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.sync import sides


def publish(monkeypatch, folder, *releases):
    """As 1.0, 2.0 and so on. It gives a list that notes how each source is asked for."""
    folder.mkdir()
    for stored in index_of(*releases).stored:
        store.write(stored, folder / f"{stored.header.release}{store.SUFFIX}")
    monkeypatch.setattr(store, "BUNDLED", folder)
    asked = []

    def giving(how):
        def give(version, *_):
            asked.append((str(version), how))
            return files_of(releases[version.major - 1])

        return give

    monkeypatch.setattr(sides, "checked_sources", giving("checked"))
    monkeypatch.setattr(sides, "release_sources", giving("unchecked"))
    return asked
