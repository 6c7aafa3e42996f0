# check: >=0.11
# breaks: >=0.14
import torch
from vllm.model_executor.layers.fused_moe import FusedMoE


class Model(torch.nn.Module):
    def get_expert_mapping(self):
        return FusedMoE.make_expert_params_mapping(
            ckpt_gate_proj_name="gate",
            ckpt_down_proj_name="down",
            ckpt_up_proj_name="up",
            num_experts=2,
        )


assert [row[1:] for row in Model().get_expert_mapping()][4] == ("experts.1.down.", 1, "w2")
