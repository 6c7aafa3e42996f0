from torch_backend.platform import TorchPlatform


class GrownPlatform(TorchPlatform):
    @classmethod
    def check_and_update_config(cls, vllm_config):
        vllm_config.parallel_config.worker_cls = "grown.worker.GrownWorker"
        super().check_and_update_config(vllm_config)

    @classmethod
    def get_attn_backend_cls(cls, *args, **kwargs):
        return "grown.returned_output.EchoBackend"
