"""The thesis's networks against the same ones built from stock torch layers."""

import pytest
import small
import torch
from stock import stock_network
from torch.nn.functional import binary_cross_entropy_with_logits as bce

from echolevel.models.layers import RectifiedDropout, signed_distance
from echolevel.models.patch_conv import patch_conv2d

WIDTH = 24
OPTIONS = {kind: dict(units=WIDTH) for kind in ("crnn", "clstm", "cgru")} | {
    "cesn": dict(units=WIDTH, leak=0.5, sparsity=0.5, input_scaling=0.1),
    "cnn3d": {},
}


def twins(kind):
    """Our network and the stock one with the same weights, and their parameters in pairs."""
    torch.manual_seed(0)
    ours = small.built(kind, dense=WIDTH, dropout=0, mixed_precision=False, **OPTIONS[kind])
    stock = stock_network(kind, WIDTH, dropout=0)
    mine, theirs = ([p for p in net.parameters() if p.requires_grad] for net in (ours, stock))
    if kind == "cesn":
        stock.recurrent.input.weight.copy_(ours.recurrent.input_weights)
        stock.recurrent.hidden.weight.copy_(ours.recurrent.weights)
    elif kind != "cnn3d":  # torch lists both matrices before both biases
        theirs[13], theirs[14] = theirs[14], theirs[13]
    pairs = list(zip(mine, theirs, strict=True))
    for a, b in pairs:
        a.data += 0.02 * torch.randn_like(a)
        b.data.copy_(a)
    return ours, stock, pairs


@pytest.mark.parametrize("kind", OPTIONS)
def test_outputs_and_gradients_match_stock_layers(kind):
    ours, stock, pairs = twins(kind)
    image, masks = torch.randn(2, 64, 64), torch.rand(2, 9, 64, 64).round()
    results = []
    for net in (ours, stock):
        first, state = net(image, masks[:, :5], None)
        second, _ = net(image, masks[:, 5:8], state)
        logits = torch.cat([first, second], 1)
        bce(logits, masks[:, 1:]).backward()
        with torch.no_grad():  # these use the running statistics gathered above
            whole, state = net.eval()(image, masks[:, :4], None)
            single, _ = net(image, masks[:, 4:5], state)
        results.append((logits, whole, single))
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-3)
    largest = max(b.grad.norm() for _, b in pairs)
    for a, b in pairs:
        assert (a.grad - b.grad).norm() <= 5e-3 * b.grad.norm() + 1e-5 * largest


def test_dropout_matches_its_definition():
    layer = RectifiedDropout(0.25)
    x = torch.randn(8, 20, 20, 16, requires_grad=True)
    out = layer((x * 1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1) * layer.gain
    out.sum().backward()
    kept = out > 0
    assert kept[x > 0].float().mean() == pytest.approx(0.75, abs=0.01)
    torch.testing.assert_close(out, x * kept / 0.75)
    torch.testing.assert_close(x.grad, kept / 0.75)
    torch.testing.assert_close(layer.eval()(x.detach().clone()) * layer.gain, x.relu())


def test_signed_distance_matches_scipy():
    from scipy.ndimage import distance_transform_edt, gaussian_filter

    torch.manual_seed(0)
    mask = gaussian_filter(torch.randn(64, 64).numpy(), 6) > 0
    expected = (distance_transform_edt(mask) - distance_transform_edt(~mask)).clip(-8, 8) / 8
    found = signed_distance(torch.tensor(mask).float()[None, None])[0, 0]
    torch.testing.assert_close(found, torch.tensor(expected).float())


@pytest.mark.parametrize("height, width, stride", [(13, 13, 2), (14, 18, 2), (7, 9, 1)])
def test_the_patch_convolution_and_its_gradients_are_torchs(height, width, stride):
    torch.manual_seed(0)
    shapes = (3, 5, height, width), (4, 5, 7, 7), (4,)
    given = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    ours, theirs = patch_conv2d(*given, stride), torch.nn.functional.conv2d(*given, stride)
    pull = torch.randn_like(theirs)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y, given, pull) for y in (ours, theirs)))
