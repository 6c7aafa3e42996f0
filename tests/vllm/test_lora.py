import itertools

import pytest
from vllm.config.lora import LoRAConfig
from vllm.lora import layers, utils
from vllm.model_executor.layers import linear

from support.comparison import compares
from support.first_use import first_use
from support.layers import layer_context, on_two_ranks
from support.lora import lora_manager
from support.releases import release_in
from vllm_compat import UnsupportedError, UsageError, register_lora_classes
from vllm_compat._core.journal import undoing


class Column(layers.ColumnParallelLinearWithLoRA): ...


class Merged(layers.MergedColumnParallelLinearWithLoRA): ...


class MergedQKV(layers.MergedQKVParallelLinearWithLoRA): ...


class ShardedColumn(layers.ColumnParallelLinearWithShardedLoRA): ...


class ShardedQKV(layers.MergedQKVParallelLinearWithShardedLoRA): ...


class Row(layers.RowParallelLinearWithLoRA): ...


class OtherRow(layers.RowParallelLinearWithLoRA): ...


class Unrelated(layers.BaseLayerWithLoRA):
    @classmethod
    def can_replace_layer(cls, **kwargs):
        return False


def chosen(layer, packed=0, sharded=False):
    config = LoRAConfig(max_lora_rank=8, lora_dtype=layer.weight.dtype, fully_sharded_loras=sharded)
    return type(utils.from_layer(layer, 1, config, ["part"] * packed))


def order():
    return list(utils._all_lora_classes)


def test_from_layer_builds_the_backends_classes():
    with layer_context():
        column, row = linear.ColumnParallelLinear(8, 8), linear.RowParallelLinear(8, 8)
        qkv = linear.QKVParallelLinear(8, 4, 2)
        merged = linear.MergedColumnParallelLinear(8, [8, 8])
        assert chosen(column) is layers.ColumnParallelLinearWithLoRA

        register_lora_classes(Column, Merged, MergedQKV, ShardedColumn, ShardedQKV, Row)
        assert chosen(column) is Column
        assert chosen(merged, packed=2) is Merged
        assert chosen(qkv, packed=3) is MergedQKV
        assert chosen(row) is Row
        assert chosen(column, sharded=True) is ShardedColumn
        assert chosen(qkv, packed=3, sharded=True) is ShardedQKV
        assert chosen(row, sharded=True) is layers.RowParallelLinearWithShardedLoRA
        assert chosen(qkv, packed=1) is layers.QKVParallelLinearWithLoRA


def test_a_broad_class_does_not_shadow_the_classes_before_its_base():
    class Broad(layers.RowParallelLinearWithLoRA):
        @classmethod
        def can_replace_layer(cls, source_layer, **kwargs):
            return isinstance(source_layer, linear.LinearBase)

    register_lora_classes(Broad)
    with layer_context():
        assert chosen(linear.RowParallelLinear(8, 8)) is Broad
        qkv = linear.QKVParallelLinear(8, 4, 2)
        assert chosen(qkv, packed=3) is layers.MergedQKVParallelLinearWithLoRA


def test_the_order_is_fixed_and_registering_again_changes_nothing():
    before = set(order())
    register_lora_classes(Row, Unrelated, Row)
    register_lora_classes(OtherRow, Column)
    first = order()
    register_lora_classes(Column, OtherRow, Unrelated, Row, layers.RowParallelLinearWithLoRA)
    assert order() == first
    assert len(first) == len(before) + 4
    assert first[0] is Unrelated
    start = first.index(layers.VocabParallelEmbeddingWithLoRA)
    assert first[start + 1 : start + 10] == [
        Column,
        layers.ColumnParallelLinearWithLoRA,
        layers.MergedColumnParallelLinearWithLoRA,
        layers.QKVParallelLinearWithLoRA,
        layers.MergedQKVParallelLinearWithLoRA,
        Row,
        OtherRow,
        layers.RowParallelLinearWithLoRA,
        layers.ReplicatedLinearWithLoRA,
    ]


def test_other_plugins_go_on_using_the_container():
    imported_earlier = utils._all_lora_classes
    register_lora_classes(Column)
    if release_in("<0.20"):
        assert isinstance(utils._all_lora_classes, set)
        utils._all_lora_classes.add(Row)
        imported_earlier.add(MergedQKV)
    else:
        utils._all_lora_classes = (Row, MergedQKV, *utils._all_lora_classes)
    register_lora_classes(Merged)
    with layer_context():
        assert chosen(linear.RowParallelLinear(8, 8)) is Row
        assert chosen(linear.QKVParallelLinear(8, 4, 2), packed=3) is MergedQKV
        assert chosen(linear.ColumnParallelLinear(8, 8)) is Column


def test_a_wrong_argument_registers_nothing():
    with pytest.raises(UsageError, match="not a LoRA layer"):
        register_lora_classes(Row, [Column])
    assert Row not in order()


def assert_each_choice_is_the_subclass_of_vllms():
    sources = [
        (linear.ColumnParallelLinear(8, 8), 0),
        (linear.RowParallelLinear(8, 8), 0),
        (linear.ReplicatedLinear(8, 8), 0),
        *((linear.QKVParallelLinear(8, 4, 2), packed) for packed in (1, 3)),
        *((linear.MergedColumnParallelLinear(8, [8, 8]), packed) for packed in (1, 2)),
        *((linear.MergedColumnParallelLinear(8, [8, 8, 8]), packed) for packed in (1, 3)),
    ]
    cases = [(*source, sharded) for source, sharded in itertools.product(sources, [False, True])]
    vllms = [chosen(*case) for case in cases]
    assert layers.RowParallelLinearWithShardedLoRA in vllms
    mine = {cls: type(f"My{cls.__name__}", (cls,), {}) for cls in order()}
    register_lora_classes(*reversed(mine.values()))
    assert [chosen(*case) for case in cases] == [mine.get(cls, cls) for cls in vllms]


@compares("lora_classes", "LoRA")
def test_each_subclass_gets_just_the_layers_of_its_base():
    with layer_context():
        assert_each_choice_is_the_subclass_of_vllms()


@compares("lora_classes", "tensor parallelism")
def test_the_same_on_two_ranks(tmp_path):
    def check(rank):
        with layer_context(rank=rank, ranks=2, folder=tmp_path):
            assert_each_choice_is_the_subclass_of_vllms()

    on_two_ranks(check)


class Logits(layers.LogitsProcessorWithLoRA): ...


def logits_layer():
    with lora_manager(with_head=True) as manager:
        return manager._adapter_manager.model.logits_processor


def test_a_model_gets_the_backends_layer_for_the_logits():
    register_lora_classes(Row, Logits)
    assert type(logits_layer()) is Logits


def test_of_two_layers_for_the_logits_one_must_derive_from_the_other():
    child, rival = type("Child", (Logits,), {}), type("Rival", Logits.__bases__, {})
    with undoing():
        register_lora_classes(rival)
        with pytest.raises(UnsupportedError, match="of Rival and Logits one would never be used"):
            register_lora_classes(Row, Logits)
        assert Row not in order()
    register_lora_classes(child)
    register_lora_classes(Logits)
    assert type(logits_layer()) is child


def test_an_unknown_collection_of_classes_is_refused():
    utils._all_lora_classes = dict.fromkeys(order())
    with pytest.raises(UnsupportedError, match="LoRA classes has none of the forms"):
        register_lora_classes(Row)


@first_use
def register_no_class(core):
    register_lora_classes()
