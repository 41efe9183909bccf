"""The convolutional GRU, the recurrent level set, and training on a model's own roll-outs."""

import copy
from functools import partial

import pytest
import torch
from small import built, photographs, teacher_forced, training
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as bce
from torch.nn.functional import interpolate

from echolevel.evaluation.inference import closed_loop
from echolevel.models.base import Batch, Model
from echolevel.models.gru_cell import BOUND, Memory
from echolevel.models.rls import curvature
from echolevel.solver.evolution import chan_vese
from echolevel.training.descent import Descent

TRAINING = dict(
    optimiser="soap",
    learning_rate=0.01,
    clip=0.1,
    bptt=4,
    batch=2,
    closed_loop=0,
    norm_batches=None,
)
both = pytest.mark.parametrize("kind", ["convgru", "rls"])


@pytest.fixture(autouse=True)
def seeded_on_one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


def noise(steps=6, shape=(10, 14)):
    return Batch(torch.randn(2, *shape), torch.rand(2, steps + 1, *shape).round())


def solved(count):
    """Smooth random images, and the stretch of their evolution in which most pixels flip."""
    images = interpolate(torch.randn(count, 1, 3, 3), 16, mode="bicubic")[:, 0]
    masks = torch.from_numpy(chan_vese(images.numpy(), 48, threads=1)).float()
    return Batch(images, masks[:, 24::2])


@pytest.mark.parametrize("radius", [5, 10, 20])
def test_curvature_of_a_circle_is_one_over_its_radius(radius):
    axis = torch.arange(-30.0, 31)
    distance = torch.hypot(axis[:, None], axis)
    bend = curvature(distance[None, None])[0, 0]
    assert torch.allclose(bend[distance == radius], torch.tensor(1 / radius), rtol=0.03)


def test_straight_and_flat_levels_have_no_curvature():
    ramp = torch.arange(8.0).expand(1, 1, 8, 8)
    assert curvature(ramp)[..., 1:-1].abs().max() < 1e-6
    flat = torch.zeros(1, 1, 8, 8, requires_grad=True)
    curvature(flat).square().sum().backward()
    assert flat.grad.eq(0).all()


@both
def test_frames_fed_one_by_one_give_the_same_logits(kind):
    model, (image, masks) = built(kind, mixed_precision=False), noise()
    state, pieces = None, []
    for mask in masks.split(1, 1):
        piece, state = model(image, mask, state)
        pieces.append(piece)
    torch.testing.assert_close(torch.cat(pieces, 1), model(image, masks, None)[0])


@both
def test_an_image_does_not_depend_on_its_batch(kind):
    model, (image, masks) = built(kind, mixed_precision=False), noise()
    alone, together = model(image[:1], masks[:1], None)[0], model(image, masks, None)[0]
    torch.testing.assert_close(alone, together[:1], atol=1e-4, rtol=0)


@both
def test_swapping_the_regions_negates_the_logits(kind):
    model, (image, masks) = built(kind, mixed_precision=False), noise()
    swapped, logits = model(image, 1 - masks, None)[0], model(image, masks, None)[0]
    torch.testing.assert_close(swapped, -logits, atol=1e-4, rtol=0)


def near_tie(first_gap):
    """A ramp with a checkerboard whose foreground is brighter by ``first_gap`` of the range."""
    axis = torch.arange(32)
    board = ((axis[:, None] // 4 + axis // 4) % 2).float()
    return (torch.linspace(0, 1, 32) + first_gap * board)[None], board


def darker_foreground(board, columns, rows=slice(None)):
    mask = board.clone()
    mask[rows, :columns], mask[rows, -columns:] = 1, 0
    return mask


def believed_polarity(first_gap, later_mask, **options):
    """1 if, after M_0 and many steps of a later mask, the network's terms favour bright pixels."""
    model, (image, board) = built("rls", **options), near_tie(first_gap)
    fed = []
    model.cell.register_forward_pre_hook(lambda _, arguments: fed.append(arguments[1]))
    model(image, torch.stack([board, *[later_mask(board)] * 30])[None], None)
    (polarity,) = {float((term[..., -1] - term[..., 0]).mean().sign()) for term in fed[-1][1:]}
    return polarity


@pytest.mark.parametrize(
    "first_gap, columns, rows, held",
    [
        (2e-4, 1, slice(4), 1),  # a few stray pixels
        (1e-6, 1, slice(4), -1),  # so near a tie that the solver may follow them too
        (2e-4, 8, slice(None), -1),  # half the image
        (2e-2, 8, slice(None), -1),
    ],
)
def test_a_held_polarity_outlasts_stray_pixels_but_not_a_clear_reversal(
    first_gap, columns, rows, held
):
    later = partial(darker_foreground, columns=columns, rows=rows)
    assert believed_polarity(first_gap, later) == -1
    assert believed_polarity(first_gap, later, hold_polarity=True) == held


def test_a_held_polarity_survives_feeding_in_pieces_and_swaps_with_the_regions():
    model, (image, board) = built("rls", hold_polarity=True, mixed_precision=False), near_tie(2e-4)
    masks = torch.stack([board, *[darker_foreground(board, 1, slice(4))] * 3])[None]
    whole, state = model(image, masks, None)[0], model(image, masks[:, :2], None)[1]
    torch.testing.assert_close(model(image, masks[:, 2:], state)[0], whole[:, 2:])
    torch.testing.assert_close(model(image, 1 - masks, None)[0], -whole, atol=1e-3, rtol=0)


def test_the_solver_ends_with_the_polarity_of_its_first_mask():
    """What ``hold_polarity`` relies on."""
    images = photographs(40)
    masks = chan_vese(images, threads=1)
    first, last = (
        [image[mask].mean() > image[~mask].mean() for image, mask in zip(images, end, strict=True)]
        for end in (masks[:, 0], masks[:, -1])
    )
    assert first == last
    assert 0 < sum(first) < len(first)


@both
@pytest.mark.parametrize("repeat_edge", [True, False])
def test_a_repeated_edge_acts_as_a_mirror(kind, repeat_edge):
    model, (image, masks) = built(kind, repeat_edge=repeat_edge, mixed_precision=False), noise()
    with torch.no_grad():  # a mirror image evolves alike only under a symmetric kernel
        model.cell.neighbours.weight += model.cell.neighbours.weight.flip(-1)
    doubled = (torch.cat([x, x.flip(-1)], -1) for x in (image, masks))
    half = model(*doubled, None)[0][..., : image.shape[-1]]
    assert torch.allclose(half, model(image, masks, None)[0], atol=1e-4) == repeat_edge


@both
def test_an_untrained_network_copies_its_mask(kind):
    batch = noise()
    assert closed_loop(built(kind), batch, "threshold").eq(batch.masks[:, :1]).all()


@both
@pytest.mark.parametrize("fill", [0.0, 1.0])
def test_a_blank_image_and_an_empty_region_give_finite_gradients(kind, fill):
    model = built(kind)
    model(torch.zeros(1, 8, 8), torch.full((1, 3, 8, 8), fill), None)[0].sum().backward()
    assert all(p.grad.isfinite().all() for p in model.parameters())


@both
def test_the_state_keeps_full_precision_under_autocast(kind):
    model, (image, masks) = built(kind, mixed_precision=False), noise()
    mixed = built(kind)
    mixed.load_state_dict(model.state_dict())
    logits, state = mixed(image, masks, None)
    assert {part.dtype for part in state} == {torch.float32}
    torch.testing.assert_close(logits, model(image, masks, None)[0], atol=0.1, rtol=0)


def test_the_state_is_bounded_whatever_the_weights():
    model = built("convgru")
    for parameter in model.parameters():
        nn.init.normal_(parameter, std=3)
    assert Memory(*model(*noise(40), None)[1]).hidden.abs().max() <= BOUND + 1e-5


def test_one_corrected_pixel_is_remembered():
    image, masks = noise()
    masks = masks[:, :1].repeat(1, 6, 1, 1)  # what an untrained network predicts
    masks[1, 2:, 0, 0] = 1 - masks[1, 0, 0, 0]
    assert Memory(*built("convgru")(image, masks, None)[1]).unaided.tolist() == [[1], [0]]


@pytest.mark.parametrize(
    "kind, options",
    [("convgru", {"channels": 1}), ("convgru", {"width": 0}), ("rls", {"channels": 0})],
)
def test_impossible_sizes_are_refused(kind, options):
    with pytest.raises(ValueError, match="greater than or equal"):
        built(kind, **options)


@both
def test_training_beats_a_copy_on_new_images(kind):
    train, held_out = solved(100), solved(16)
    model = built(kind, 16, channels=4, width=16)
    descent = Descent(model, training(**TRAINING))
    for index in range(50):
        descent.learn(Batch(*(x[2 * index : 2 * index + 2] for x in train)), index, 50)
    logits, truth = teacher_forced(model, held_out), held_out.masks[:, 1:]
    changed = truth != held_out.masks[:, :-1]
    assert ((logits > 0) != truth).sum() < 0.9 * changed.sum()
    assert bce(logits, truth) < 0.75 * bce(
        changed.float().mean().logit().expand_as(truth), 1.0 * changed
    )


class Inverter(Model):
    """Predicts the opposite of its mask, and records what it is fed."""

    def __init__(self):
        super().__init__()
        self.gain, self.fed = nn.Parameter(torch.tensor(5.0)), []

    def forward(self, image, masks, state):
        self.fed.append(masks)
        return self.gain * (1 - 2 * masks), ()


@pytest.mark.parametrize(
    "share, expected", [(1, [1, 1, 1, 1]), (0.5, [0, 1, 0, 1]), (0.25, [0, 0, 0, 1]), (0, [0] * 4)]
)
def test_a_share_of_the_sequences_is_fed_its_own_masks_across_windows(share, expected):
    model, batch = Inverter(), noise(10)
    descent, start = (
        Descent(model, training(**TRAINING | {"closed_loop": share})),
        batch.masks[:, :1],
    )
    own, taught = torch.cat([start, 1 - start] * 5, 1), batch.masks[:, :-1]
    for index in range(2):
        model.fed.clear()
        descent.learn(batch, index, 2)
        for lane, fed in enumerate(torch.cat(model.fed, 1)):
            assert torch.equal(fed, (own if expected[2 * index + lane] else taught)[lane])


@pytest.mark.parametrize("optimiser", ["adamw", "soap"])
def test_training_resumes_exactly_from_the_optimisers_tensors(optimiser):
    keys, batch = training(**TRAINING | {"optimiser": optimiser, "closed_loop": 0.25}), noise()
    first = Descent(built("rls", channels=2, width=4), keys)
    for index in range(2):
        first.learn(batch, index, 4)
    second = Descent(copy.deepcopy(first.model), keys)
    for name, tensor in second.optimiser.tensors().items():
        tensor.copy_(first.optimiser.tensors()[name])
    for descent in (first, second):
        for index in range(2, 4):
            descent.learn(batch, index, 4)
    assert all(map(torch.equal, first.model.parameters(), second.model.parameters()))


def test_soap_lets_a_diverged_run_reach_its_report():
    descent, (image, masks) = Descent(built("convgru"), training(**TRAINING)), noise()
    for index in range(2):
        descent.learn(Batch(image * torch.nan, masks), index, 2)
    assert descent.totals[1].isnan()
