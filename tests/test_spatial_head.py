"""The spatial head of the thesis's recurrent networks."""

import pytest
import small
import torch
from torch.nn.functional import conv2d

from echolevel.models.spatial_head import MASK_GAIN


@pytest.mark.parametrize("size", [48, 64, 100])
@pytest.mark.parametrize("kind", ["cesn", "crnn", "clstm", "cgru"])
def test_an_untrained_network_copies_its_mask_at_any_size(kind, size):
    torch.manual_seed(0)
    model = small.built(kind, size, units=16, dense=16, head="spatial")
    batch = small.sequences(2, steps=3, size=size).batch(slice(None))
    assert torch.equal(small.teacher_forced(model, batch) > 0, batch.masks[:, :-1] > 0)


def test_each_frames_logits_come_from_its_own_state_features_and_mask():
    torch.manual_seed(0)
    head = small.built("cgru", units=16, dense=16, head="spatial").head
    torch.nn.init.normal_(head.skip.weight)
    masks = torch.rand(2, 3, 64, 64).round()
    inputs = [x.requires_grad_() for x in (torch.randn(2, 3, 16), torch.randn(2, 3, 512), masks)]
    for gradient in torch.autograd.grad(head(*inputs)[1, 1].sum(), inputs):
        assert gradient.flatten(2).any(-1).nonzero().tolist() == [[1, 1]]
    by_mask = head(*inputs) - head(*inputs[:2], torch.full_like(masks, 0.5))
    expected = conv2d(2 * masks.view(6, 1, 64, 64) - 1, MASK_GAIN * head.skip.weight, padding=1)
    torch.testing.assert_close(by_mask, expected.view_as(masks), atol=1e-4, rtol=0)
