"""`TorchSampler` calls custom logits processors as each release's own runner does."""

import random
import sys
from types import SimpleNamespace

import pytest
import torch
from vllm import SamplingParams
from vllm.config import VllmConfig

from support.comparison import compares
from support.engine import Events, start
from support.metronome import Metronome, strike
from support.models import NEW_TOKENS, prompts
from support.releases import release_in
from support.sampling import V1Sampler, by_token, plain_config, request, step
from vllm_compat import TorchSampler, check_sampling_params, import_first

V1, V2 = "vllm.v1.sample.logits_processor", "vllm.v1.worker.gpu.sample.logits_processor"
VOCABULARY, MOST_REQUESTS = 20, 6
BEAT = {"beat": 3, "token": 9}


def config_with(*processors, mode="raw_logprobs"):
    config = VllmConfig()
    config.model_config = plain_config(
        mode,
        logits_processors=processors,
        runner_type="generate",
        max_model_len=200,
        get_vocab_size=lambda: VOCABULARY,
    ).model_config
    config.scheduler_config.max_num_seqs = MOST_REQUESTS
    return config


@pytest.fixture(autouse=True)
def as_without_triton(monkeypatch):
    """0.31 to 0.33 have both interfaces, and a made-up model can't say which runner it gets."""
    monkeypatch.setenv("VLLM_USE_V2_MODEL_RUNNER", "0" if release_in("<0.34") else "1")


def install(folder, target):
    (folder / "mine-1.0.dist-info").mkdir()
    (folder / "mine-1.0.dist-info/METADATA").write_text("Name: mine\nVersion: 1.0\n")
    points = f"[vllm.logits_processors]\nmine = {target}\n"
    (folder / "mine-1.0.dist-info/entry_points.txt").write_text(points)
    sys.path.append(str(folder))


def traffic(chance, num_steps, new_request):
    """Each step's finished and scheduled requests. Some wait a step, and some are preempted."""
    alive = []
    for number in range(num_steps):
        finished = [each for each in alive if chance.random() < 0.2 or number % 17 == 0]
        alive = [each for each in alive if all(each is not gone for gone in finished)]
        scheduled = [each for each in alive if chance.random() < 0.85]
        for each in scheduled:
            each.status = "resumed" if chance.random() < 0.1 else "running"
        while number % 17 and len(alive) < MOST_REQUESTS and chance.random() < 0.55:
            alive.append(new_request(f"{number}.{len(alive)}"))
            alive[-1].status = "new"
            scheduled.append(alive[-1])
        yield [each.req_id for each in finished], scheduled


def random_request(chance, req_id):
    offered = {
        "top_k": 9,
        "top_p": 0.9,
        "min_p": 0.05,
        "repetition_penalty": 1.7,
        "frequency_penalty": 0.6,
        "logit_bias": {3: 2.0},
        "extra_args": BEAT,
    }
    options = {name: value for name, value in offered.items() if chance.random() < 0.5}
    prompt, temperature = chance.choices(range(VOCABULARY), k=4), chance.choice([0, 0.5, 1.6])
    return request(req_id, prompt, temperature=temperature, seed=chance.randrange(99), **options)


def v1_processors():
    """They commute with no other stage. The first notes all that it is told."""

    class Noting(import_first(f"{V1}:LogitsProcessor")):
        made = []  # noqa: RUF012

        def __init__(self, vllm_config, device, is_pin_memory):
            self.told = []
            self.made.append(self)

        def is_argmax_invariant(self):
            return True

        def update_state(self, update):
            if update is not None:
                added = [(row, id(params), *map(list, ids)) for row, params, *ids in update.added]
                update = (update.batch_size, update.removed, added, update.moved)
            self.told.append(update)

        def apply(self, logits):
            self.told.append(len(logits))
            return logits + logits.nan_to_num(neginf=0).sin() * 2

    class PerRequest(import_first(f"{V1}:AdapterLogitsProcessor")):
        def is_argmax_invariant(self):
            return False

        def new_req_logits_processor(self, params):
            return lambda prompt, outputs, row: row * 1.5 + (prompt[0] + sum(outputs)) % 5

    return Noting, PerRequest


class V1Runner(V1Sampler):
    """vLLM's own batch and sampler, changed in each step as its runner changes them."""

    def __init__(self, config, processors):
        room = [request(n, prompt=[0] * 100) for n in range(MOST_REQUESTS)]
        super().__init__(plain_config(), room, VOCABULARY)
        for each in room:
            self.batch.remove_request(each.req_id)
        self.batch.condense()
        self.batch.refresh_metadata()
        build = import_first(f"{V1}:build_logitsprocs")
        self.batch.logitsprocs = build(config, torch.device("cpu"), False, False, processors)
        self.known = {}

    def step(self, requests, logits):
        staying = {each.req_id for each in requests if each.status == "running"}
        for req_id in self.batch.req_id_to_index.keys() - staying:
            self.batch.remove_request(req_id)
        for each in requests:
            if each.status == "new":
                self.known[each.req_id] = V1Sampler(plain_config(), [each], VOCABULARY).states[0]
                self.batch.add_request(self.known[each.req_id])
        for each in requests:
            if each.req_id not in self.batch.req_id_to_index:
                self.batch.add_request(self.known[each.req_id])
        self.batch.condense()
        if not requests:
            self.batch.refresh_metadata()
            return {}
        self.states = [self.known[req_id] for req_id in self.batch.req_ids]
        tokens, _ = self.sample(logits.repeat(len(requests), 1), None)
        return dict(zip(self.batch.req_ids, tokens, strict=True))


@compares("sampler", "logits processors of model runner V1", releases="<0.34")
def test_processors_are_told_the_same_and_give_the_same_tokens_as_in_runner_v1():
    noting, per_request = v1_processors()
    processors = (noting, Metronome, per_request)
    ours = TorchSampler(vllm_config=config_with(*processors))
    vllms = V1Runner(config_with(), processors)
    chance = random.Random(0)
    torch.manual_seed(0)
    with torch.compiler.set_stance("force_eager"):
        for finished, requests in traffic(chance, 80, lambda name: random_request(chance, name)):
            if not requests and not vllms.batch.req_id_to_index.keys() <= set(finished):
                ours.forget(req_ids=finished)
                continue
            logits = torch.randn(VOCABULARY) * 2
            was_emptied = vllms.batch.num_reqs and vllms.batch.req_id_to_index.keys() <= {*finished}
            if was_emptied:
                vllms.step([], logits)
            ours.forget(req_ids=finished)
            if requests:
                expected, sampled = vllms.step(requests, logits), step(ours, requests, logits)
                assert sampled.sampled_token_ids == [expected[each] for each in sampled.req_ids]

    told, told_by_vllm = (each.told for each in noting.made)
    assert told == told_by_vllm
    updates = [each for each in told if isinstance(each, tuple)]
    assert None in told
    assert min(size for size, *_ in updates) == 0
    assert any(removed and moved for _, removed, _, moved in updates)
    assert any(outputs for _, _, added, _ in updates for *_, outputs in added)


def v2_processor():
    class Noting(import_first(f"{V2}:LogitsProcessor")):
        made = []  # noqa: RUF012

        def __init__(self, vllm_config, req_states):
            self.states, self.admitted, self.seen = req_states, [], None
            self.made.append(self)

        def add_request(self, req_idx, sampling_params):
            self.admitted.append(req_idx)
            return bool(sampling_params.extra_args)

        def apply_staged_writes(self):
            self.admitted.append("flushed")

        def apply(self, logits, ctx):
            self.seen = ctx
            return logits + 1

    return Noting


@compares("sampler", "logits processors of model runner V2", releases=">=0.34")
def test_processors_see_the_slots_and_the_histories_of_runner_v2():
    noting = v2_processor()
    ours, chance = TorchSampler(vllm_config=config_with(noting)), random.Random(0)
    [processor] = noting.made
    vllms = import_first("vllm.v1.worker.gpu.states:RequestState")(
        MOST_REQUESTS, 200, 200, 0, VOCABULARY, torch.device("cpu")
    )
    for finished, requests in traffic(chance, 80, lambda name: request(name, extra_args=BEAT)):
        joining = [each for each in requests if each.status != "running"]
        for req_id in [*sorted(finished), *(each.req_id for each in joining)]:
            vllms.remove_request(req_id)
        for each in joining:
            vllms.add_request(each.req_id, each.num_prompt_tokens, each.token_ids, 0, 100)
        ours.forget(req_ids=finished)
        if not requests:
            continue
        histories, processor.admitted = [list(each.token_ids) for each in requests], []
        step(ours, requests, torch.randn(VOCABULARY))

        slots, seen, states = vllms.req_id_to_index, processor.seen, processor.states
        flush = ["flushed"] if joining else []
        assert processor.admitted == [slots[each.req_id] for each in joining] + flush
        assert seen.expanded_idx_mapping.tolist() == [slots[each.req_id] for each in requests]
        for row, (slot, tokens) in enumerate(zip(seen.idx_mapping_np, histories, strict=True)):
            assert states.all_token_ids.gpu[slot, : states.total_len.gpu[slot]].tolist() == tokens
            assert states.prompt_len.gpu[slot] == vllms.prompt_len.np[slot]
            assert states.prefill_len.gpu[slot] == vllms.prefill_len.np[slot]
            assert (seen.input_ids[row], seen.pos[row]) == (tokens[-1], len(tokens) - 1)
            assert seen.seq_lens_upper_bound_np[row] == len(tokens)


@compares("sampler", "the order of runner V2's stages", releases=">=0.34")
def test_runner_v2_calls_them_between_the_penalties_and_the_temperature_if_at_all():
    sampler = TorchSampler(vllm_config=config_with(v2_processor(), mode="processed_logits"))

    def score(req_id, **options):
        one = request(req_id, prompt=[0], logprobs=-1, **options)
        return by_token(step(sampler, [one], torch.full([VOCABULARY], 4.0)).logprobs, 0)[0]

    assert score("declined") == 4
    assert score("taken", extra_args=BEAT) == 5
    assert score("shaped", repetition_penalty=2, temperature=0.5) == (4 / 2 + 1) / 0.5


def test_preempted_requests_leave_room_for_others_and_go_on_where_they_were():
    sampler, logits = TorchSampler(vllm_config=config_with(Metronome)), -torch.arange(20.0)
    requests = [request(n, temperature=0, extra_args=BEAT) for n in range(2 * MOST_REQUESTS)]
    for _ in range(2):
        for batch in (requests[:MOST_REQUESTS], requests[MOST_REQUESTS:]):
            step(sampler, batch, logits)
            step(sampler, batch, logits)
            for each in batch:
                each.status = "resumed"
    assert [each.token_ids[1:] for each in requests] == [[0, 0, 9, 1]] * len(requests)


def test_a_processor_that_leaves_no_token_does_not_get_the_models_answer():
    class Ruinous(Metronome):
        def apply(self, logits, *context):
            return logits.fill_(-torch.inf)

    sampler = TorchSampler(vllm_config=config_with(Ruinous))
    ruined = request(temperature=0, extra_args=BEAT)
    assert step(sampler, [ruined], torch.arange(20.0)).sampled_token_ids == [[0]]


def test_a_class_of_another_interface_gets_vllms_own_error():
    with pytest.raises(ValueError, match="dict is not a subclass of"):
        TorchSampler(vllm_config=config_with(dict))


def test_an_installed_processor_is_loaded_unless_the_backend_handles_it(tmp_path):
    install(tmp_path, "absent:NoRepeats")
    with pytest.raises(RuntimeError, match="Failed to load LogitsProcessor plugin"):
        TorchSampler(vllm_config=config_with())
    TorchSampler(vllm_config=config_with(), handled=["logits_processors"])

    params = SamplingParams(extra_args=BEAT)
    check_sampling_params(params)
    with pytest.raises(Exception, match="the extra argument beat"):
        check_sampling_params(params, handled=["logits_processors"])


@compares("sampler", "speculative decoding with custom logits processors", refused=">=0.11")
def test_processors_are_refused_together_with_drafts():
    config = config_with(Metronome)
    config.speculative_config = SimpleNamespace(num_speculative_tokens=2)
    TorchSampler(vllm_config=config, verifies_drafts=True)


def test_an_installed_plugin_holds_across_chunks_and_preemptions_under_async_scheduling(
    models, tmp_path
):
    install(tmp_path, "support.metronome:Metronome")
    events, logits_of = Events(tmp_path), models.reference("qwen3")
    llm = start(
        models.path("qwen3"), async_scheduling=True, worker_cls="support.workers.RecordingWorker"
    )
    beats = [{"beat": 5, "token": 7}, None, BEAT]
    common = {"temperature": 0, "max_tokens": NEW_TOKENS, "ignore_eos": True, "detokenize": False}
    params = [SamplingParams(**common, extra_args=beat) for beat in beats]
    outputs = llm.generate([{"prompt_token_ids": p} for p in prompts()], params, use_tqdm=False)

    for prompt, beat, output in zip(prompts(), beats, outputs, strict=True):
        tokens = list(output.outputs[0].token_ids)
        rows = logits_of(prompt + tokens[:-1])[len(prompt) - 1 :].clone()
        for count, row in enumerate(rows if beat else ()):
            strike(row, tokens[:count], **beat)
        assert tokens == rows.argmax(dim=1).tolist()
    assert any(each["status"] == "resumed" for each in events.of("request"))
