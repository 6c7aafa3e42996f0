from torch_backend.worker import TorchWorker

from .engine import record


class DraftCountingWorker(TorchWorker):
    def sample_tokens(self, grammar_output):
        output = super().sample_tokens(grammar_output)
        for request, tokens in zip(self.requests, output.sampled_token_ids, strict=True):
            record(
                "drafts",
                status=request.status,
                has_grammar=request.data.sampling_params.structured_outputs is not None,
                proposed=sum(draft >= 0 for draft in request.draft_token_ids),
                accepted=max(len(tokens) - 1, 0),
            )
        return output
