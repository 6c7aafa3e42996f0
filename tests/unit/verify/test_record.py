"""The record of `verify`: its scores, what it is a record of, and its file."""

import json
import math
import random
from pathlib import Path

import pytest

from vllm_compat import UsageError
from vllm_compat._tools.verify.checkpoint.config import tiny_config
from vllm_compat._tools.verify.record.file import (
    Record,
    check_destination,
    read_record,
    write_record,
)
from vllm_compat._tools.verify.record.identity import identity_of
from vllm_compat._tools.verify.record.scores import first_difference, take_scores, worthless
from vllm_compat._tools.verify.settings import VerifySettings

SIZE, TOLERANCE = 12, 0.002


def model(seed, change=lambda position, row: row):
    """Its logits have many exact ties."""

    def logits(tokens, first):
        rows = []
        for position in range(first, len(tokens)):
            draw = random.Random(f"{seed} {tokens[position - 3 : position]}")
            rows.append(change(position, [draw.randrange(6) / 2 for _ in range(SIZE)]))
        return rows

    return logits


@pytest.mark.parametrize("seed", range(8))
def test_noise_within_the_tolerance_passes_whichever_way_it_breaks_a_tie(seed):
    noise = random.Random(seed)
    noisy = model(seed, lambda _, row: [e + noise.uniform(-TOLERANCE, TOLERANCE) for e in row])
    assert first_difference(take_scores(model(seed), SIZE, 512), noisy, SIZE, TOLERANCE) is None


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["the best falls", "the worst rises", "the worst is NaN"])
def test_one_wrong_logit_is_found_at_its_position(seed, kind):
    wrong_at = random.Random(seed).choice([*range(1, 33), *range(118, 150), *range(468, 500)])

    def change(position, row):
        if position == wrong_at and kind == "the best falls":
            row[row.index(max(row))] -= 2 * TOLERANCE
        elif position == wrong_at:
            row[row.index(min(row))] = math.nan if "NaN" in kind else max(row) + 2 * TOLERANCE
        return row

    recorded = take_scores(model(seed), SIZE, 512)
    difference = first_difference(recorded, model(seed, change), SIZE, TOLERANCE)
    assert difference.startswith(f"At position {wrong_at} of")


def test_logits_that_ignore_the_tokens_are_worthless():
    assert worthless(model(0), SIZE, TOLERANCE) is None
    assert "same after any" in worthless(model(0, lambda *_: [*range(SIZE)]), SIZE, TOLERANCE)
    assert "any token would pass" in worthless(model(0), SIZE, 3)


def test_the_sequences_fit_a_short_context():
    assert max(each.length for each in take_scores(model(0), SIZE, 256)) < 256


def record_of(settings):
    return Record(
        release="0.29.0",
        identity=identity_of(settings),
        checkpoint=None,
        scores={"model": take_scores(model(0), SIZE, 512)},
        statuses={"basic": "passed"},
        kept={"some": ["text"]},
    )


@pytest.fixture
def path(tmp_path):
    write_record(record_of(VerifySettings()), tmp_path / "record.json")
    return tmp_path / "record.json"


def test_it_reads_back_also_as_windows_would_save_it(path):
    assert read_record(path) == record_of(VerifySettings())
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_record(path) == record_of(VerifySettings())


def test_it_reads_back_as_a_formatter_would_save_it(path):
    parts = json.loads(path.read_text().replace(".0,", ","))
    path.write_text(json.dumps(parts, sort_keys=True, indent=300), "utf-16")
    assert read_record(path) == record_of(VerifySettings())
    check_destination(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "Upgrade vllm-compat"),
        ({"kind": "other"}, "is no record"),
        ({"scores": {"model": []}}, "damaged"),
        ({"scores": {"model": [{"length": 9, "rows": []}]}}, "damaged"),
        ({"scores": {"model": [{"length": 9, "rows": [{}]}]}}, "damaged"),
        ({"scores": {"model": [{"length": 10**7, "rows": [{"1": 1}]}]}}, "damaged"),
        ({"config": {}, "manifest": 3}, "damaged"),
        ({"scores": {"model": [{"length": 9, "rows": [{"1": 1}]}]}}, "edited"),
        ({"kept": {"some": []}}, "edited"),
    ],
)
def test_a_damaged_record_is_refused(path, change, cause):
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UsageError, match=cause):
        read_record(path)


def test_only_a_record_is_replaced(path):
    check_destination(path)
    for other in (path.with_name("pyproject.toml"), path.with_name("report.json")):
        other.write_text(f'{{"format": 1}}\n# See the vllm-compat verify record, {path.name}.')
        with pytest.raises(UsageError, match="is no record"):
            check_destination(other)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"model": "qwen2"}, "another model: llama"),
        ({"dtype": "bfloat16"}, "other settings: dtype"),
        ({"engine_args": {"max_num_batched_tokens": 9}}, "engine-args.max_num_batched_tokens"),
        ({"env": {"EAGER": "1"}}, "other settings: env.EAGER"),
    ],
)
def test_it_is_refused_for_another_model_or_other_settings(other, cause):
    with pytest.raises(UsageError, match=cause):
        identity_of(VerifySettings(**other)).require(identity_of(VerifySettings()), Path("r"))


def test_what_only_chooses_the_run_leaves_it_valid():
    free = VerifySettings(tolerance=1, timeout=9, scenarios=["moe"], skip=["spawn"], host=True)
    assert identity_of(free) == identity_of(VerifySettings())


def test_no_setting_and_no_trace_of_a_credential_is_in_it(tmp_path):
    def text(secret):
        arguments = {"hf_token": secret, "extra": {"url": "private", "api_key": secret}}
        env = {"HF_TOKEN": secret, "PGPASSWORD": secret, "STORE": f"redis://me:{secret}@store"}
        settings = VerifySettings(engine_args=arguments, env=env)
        write_record(record_of(settings), tmp_path / "record.json")
        return (tmp_path / "record.json").read_text()

    assert text("hunter2") == text("hunter3")
    assert "private" not in text("hunter2")


def test_a_model_is_its_config_and_weights_wherever_they_are(tmp_path):
    def identity(name, config, weights):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_bytes(config)
        (tmp_path / name / "model.safetensors").write_bytes(weights)
        paths = (tmp_path / name, tmp_path / name / "config.json")
        return [identity_of(VerifySettings(model=str(each))).model for each in paths]

    folder, config = identity("a", b'{"a": 1, "b": 2}', b"1")
    assert identity("b", b'\xef\xbb\xbf{\r\n"b": 2, "a": 1}', b"1") == [folder, config]
    assert not {folder, config} & {*identity("c", b'{"a": 1, "b": 3}', b"1")}
    other_weights = identity("d", b'{"a": 1, "b": 2}', b"2")
    assert (other_weights[0] != folder, other_weights[1] == config) == (True, True)


def test_a_config_in_any_encoding_is_one_model_and_loses_its_path(tmp_path):
    config = {"architectures": ["Café"], "num_hidden_layers": 2, "hidden_size": 64}
    text, path = json.dumps({**config, "_name_or_path": "/home/me"}, ensure_ascii=False), "c.json"
    identities = set()
    for encoding in ("utf-8", "utf-16", "cp1252"):
        (tmp_path / path).write_text(text, encoding)
        identities.add(identity_of(VerifySettings(model=str(tmp_path / path))).model)
    assert len(identities) == 1
    assert "/home/me" not in str(tiny_config(tmp_path / path))
