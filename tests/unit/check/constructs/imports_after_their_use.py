def load():
    return importlib.import_module("vllm.gone")

def load_by_alias():
    return loader.import_module("vllm.gone_too")

import importlib
import importlib as loader
