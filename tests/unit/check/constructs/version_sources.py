import importlib.metadata
import os
import vllm
import vllm_compat
from packaging import version
from packaging.specifiers import SpecifierSet
from vllm import __version__ as VERSION
from vllm.version import __version_tuple__
from vllm_compat import vllm_version_is as is_release, vllm_version_matches

if is_release("2.0"): import vllm.gone
if vllm_version_matches(">=2"): import vllm.gone
if vllm_compat.vllm_version().release < (2,): import vllm.gone
if vllm.__version__ == "2.0": import vllm.gone
if __version_tuple__ >= (3, 0): import vllm.gone
if __version_tuple__[0] == 2: import vllm.gone
if __version_tuple__[:1] == (2,): import vllm.gone
if importlib.metadata.version("vllm") == "2.0": import vllm.gone
if version.parse(VERSION) > version.Version("2"): import vllm.gone
if version.parse(VERSION).base_version == "2.0": import vllm.gone
if SpecifierSet("<3").contains(VERSION): import vllm.gone
if VERSION in SpecifierSet(">1"): import vllm.gone
if VERSION.startswith("2."): import vllm.gone
if VERSION.endswith("3.0"): import vllm.gone
if int(VERSION.split(".")[0]) == 2: import vllm.gone
if VERSION.strip().lstrip("v").partition(".")[0] == "1": import vllm.gone
if float(VERSION) > 1.5: import vllm.gone
if (VERSION if unknown else os.environ["MY_VLLM_VERSION"]) == "2.0": import vllm.gone
if importlib.metadata.version("torch") == "2.0": import vllm.gone
