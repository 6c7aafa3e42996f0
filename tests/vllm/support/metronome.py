"""A logits processor plugin, written for whichever interface the release's runner takes.

With `extra_args={"beat": N, "token": T}`, each Nth token of the output is T, and the token after
it is any but the one that came before it.
"""

from vllm_compat import has_module


def strike(row, outputs, beat, token):
    if len(outputs) % beat == beat - 1:
        row[token] += 100
    elif outputs and len(outputs) % beat == 0:
        row[outputs[-2]] = float("-inf")
    return row


def settings_of(params):
    extra = params.extra_args or {}
    return (extra["beat"], extra["token"]) if "beat" in extra else None


if has_module("vllm.v1.sample.logits_processor"):
    from vllm.v1.sample.logits_processor import LogitsProcessor, MoveDirectionality

    class Metronome(LogitsProcessor):
        def __init__(self, vllm_config, device, is_pin_memory):
            self.rows = {}

        def is_argmax_invariant(self):
            return False

        def update_state(self, batch_update):
            if batch_update is None:
                return
            for row in batch_update.removed:
                del self.rows[row]
            for row, params, _, outputs in batch_update.added:
                self.rows[row] = (outputs, settings_of(params))
            for source, target, direction in batch_update.moved:
                if direction == MoveDirectionality.SWAP:
                    self.rows[source], self.rows[target] = self.rows[target], self.rows[source]
                else:
                    self.rows[target] = self.rows.pop(source)

        def apply(self, logits):
            for row, (outputs, settings) in self.rows.items():
                if settings:
                    strike(logits[row], outputs, *settings)
            return logits

else:
    from vllm.v1.worker.gpu.sample.logits_processor import LogitsProcessor

    class Metronome(LogitsProcessor):
        def __init__(self, vllm_config, req_states):
            self.states, self.slots = req_states, {}

        def add_request(self, req_idx, sampling_params):
            self.slots[req_idx] = settings_of(sampling_params)
            return self.slots[req_idx] is not None

        def apply(self, logits, ctx):
            for row, slot in enumerate(ctx.expanded_idx_mapping.tolist()):
                if self.slots[slot]:
                    start, end = self.states.prompt_len.gpu[slot], self.states.total_len.gpu[slot]
                    outputs = self.states.all_token_ids.gpu[slot, start:end].tolist()
                    strike(logits[row], outputs, *self.slots[slot])
            return logits
