import importlib

import pytest
import vllm

from support.releases import RELEASE, release_in
from vllm_compat import CompatError, MissingNameError, has_attribute, locate, moves, resolve
from vllm_compat._bridges.addresses import moved_names, rows_with
from vllm_compat._core.version import forget_version
from vllm_compat._tools.index.derive.lineage import Lineages, home_at
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage.index import Index


@pytest.mark.parametrize("is_tagless", [False, True])
def test_every_row_is_vllms_own_object_or_an_error(is_tagless):
    if is_tagless:
        vllm.__version__ = "0.1.dev1"
        forget_version()
    index = Index.load()
    lineages, position = Lineages(Api(index)), index.position(RELEASE)
    present = unimportable = 0
    for name, address in moved_names().items():
        home = home_at(lineages.of(Symbol.parse(address))[0], position)
        if home is None:
            with pytest.raises(Exception) as caught:
                getattr(moves, name)
            if isinstance(caught.value, MissingNameError):
                caught.match("It exists in vLLM")
            else:  # one of its former modules is still there, and needs compiled kernels
                assert not isinstance(caught.value, CompatError), name
                unimportable += 1
            continue
        try:
            found = getattr(moves, name)
        except MissingNameError:
            # An address that has also held a namesake is tried only if the version is known.
            needs_a_version = any(f"{home}@" in cell for row in rows_with(address) for cell in row)
            if not (is_tagless and needs_a_version):
                # It is defined only under a condition, such as `if envs.VLLM_SERVER_DEV_MODE`.
                assert not hasattr(importlib.import_module(home.module), home.name), name
            unimportable += 1
        except Exception as error:
            assert not isinstance(error, CompatError), name
            unimportable += 1  # the module needs Triton, Ray or the like
        else:
            assert found is getattr(importlib.import_module(home.module), home.name), name
            present += 1
    print(f"{present} rows found, {unimportable} not importable, of {len(moved_names())}")
    assert unimportable < present / 5
    # Most names came after the oldest releases.
    assert present > (1000 if release_in("<0.15") else 1500)  # later releases only add rows


def test_old_and_new_addresses_give_one_object():
    assert resolve("vllm.utils:cdiv") is resolve("vllm.utils.math_utils:cdiv") is moves.cdiv
    assert moves.cdiv(7, 2) == 4
    assert resolve("vllm.attention:AttentionBackend") is moves.AttentionBackend
    assert resolve("vllm.v1.attention.backend:AttentionImpl.forward") is moves.AttentionImpl.forward


def test_an_executor_is_that_of_the_v1_engine():
    external = resolve("vllm.v1.executor.uniproc_executor:ExecutorWithExternalLauncher")
    uniproc = resolve("vllm.v1.executor.uniproc_executor:UniProcExecutor")
    executors = [external, uniproc]
    if release_in("<0.33"):
        executors.append(moves.RayDistributedExecutor)
    for executor in executors:
        assert issubclass(executor, resolve("vllm.v1.executor.abstract:Executor"))


def test_a_namesake_is_not_a_move():
    address = "vllm.v1.sample.rejection_sampler:rejection_sample"
    if release_in("<0.34"):
        assert resolve(address).__module__ == "vllm.v1.sample.rejection_sampler"
    else:
        with pytest.raises(ImportError, match=r"exists in vLLM 0\.10\.1\.1 to 0\.33\.0") as caught:
            resolve(address)
        assert isinstance(caught.value, CompatError)


@pytest.mark.parametrize(
    "address",
    [
        "vllm.model_executor.layers.layernorm:fused_add_rms_norm",
        "vllm.entrypoints.api_server:generate",
    ],
)
def test_a_successor_is_named_and_never_given(address):
    module, _, name = address.partition(":")
    if has_attribute(address):
        assert resolve(address) is getattr(importlib.import_module(module), name)
    else:
        with pytest.raises(MissingNameError, match=f"there is vllm.*:{name}, which resembles it"):
            resolve(address)


@pytest.mark.parametrize("address", ["vllm.utils:cdiv", "vllm.utils.math_utils:cdiv"])
def test_a_location_is_where_this_release_keeps_the_name(address):
    home = "vllm.utils" if release_in("==0.11.0") else "vllm.utils.math_utils"
    location = locate(address)
    assert location.address == f"{home}.cdiv"
    location.set(min)
    assert importlib.import_module(home).cdiv is min


def test_a_member_and_a_module_have_a_location():
    home = "vllm.lora.models" if release_in("<0.13") else "vllm.lora.lora_model"
    assert locate("vllm.lora.models:LoRAModel.get_lora").address == f"{home}.LoRAModel.get_lora"
    with pytest.raises(ImportError, match="no_such_method"):
        locate("vllm.lora.models:LoRAModel.no_such_method")
    assert locate("vllm.config").address == "vllm.config"
    with pytest.raises(CompatError, match="is a module"):
        locate("vllm.config").set(None)
