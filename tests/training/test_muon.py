import copy

import pytest
import torch

from panodepth.training.muon import Muon


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
@pytest.mark.parametrize("use_bf16", [False, True])
def test_muon_matches_pytorch_after_loading_its_state(shape, use_bf16):
    torch.manual_seed(0)
    expected = torch.randn(shape)
    reference = torch.optim.Muon(
        [expected], lr=0.1, weight_decay=0.05, momentum=0.9, adjust_lr_fn="match_rms_adamw"
    )
    expected.grad = torch.randn(shape)
    reference.step()
    initial = expected.clone()
    actual = expected.clone()
    muon = Muon([actual])
    muon.load_state_dict(copy.deepcopy(reference.state_dict()))
    for _ in range(3):
        actual.grad = expected.grad = torch.randn(shape)
        reference.step()
        with torch.autocast("cpu", enabled=use_bf16):
            muon.step()
    assert (actual - expected).norm() < 0.03 * (expected - initial).norm()
