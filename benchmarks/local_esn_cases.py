"""A roll-out of the local reservoir beside the same model in torch. Both give seconds per image."""

import torch
from material import photographs, seconds
from torch.nn.functional import pad

from echolevel import chan_vese
from echolevel.config.options import LocalESNOptions
from echolevel.device import prepare_device
from echolevel.models.base import Batch, Model
from echolevel.models.local_esn import OWN, LocalESN
from echolevel.models.regions import region_means, unit_range
from echolevel.models.rollout import roll_out

STEPS, FITTED, TIMED = 100, 32, 8


class TorchLocalESN(Model):
    """An informed model's own readout, for one image and one mask at a time.

    It takes the same shortcuts: views on the contour only, and features only past the screen.
    """

    def __init__(self, model: LocalESN) -> None:
        super().__init__()
        self.model = model
        lift = torch.zeros(len(model.lift_bias), len(model.centre))
        self.lift = lift.scatter(1, model.lift_sources, model.lift_weights).T

    def forward(self, image, masks, state):
        model, reservoir, options = self.model, self.model.reservoir, self.model.options
        image, sign = 4 * unit_range(image), 2 * masks[0, 0] - 1
        x, before, step, gaps = state or (sign[..., None] * reservoir.start, sign, 0, 0)
        p = pad(sign[None], (1, 1, 1, 1), mode="replicate")[0]
        across = p[:, 2:] + p[:, :-2]
        sides = sign * (across[1:-1] + p[2:, 1:-1] + p[:-2, 1:-1]) / 4
        corners = sign * (across[2:] + across[:-2]) / 4
        inside, outside = (mean.squeeze() for mean in region_means(image, masks))
        gap, level = inside - outside, image[0] - (inside + outside) / 2
        force, lean = gap * level, level * (gaps + gap).sign()
        inputs = torch.stack([force, force, lean, sign, sign - before, force * (sides < 1)], -1)

        x = x * (1 - reservoir.leak)
        x.flatten(0, 1).addmm_(inputs.flatten(0, 1), reservoir.input_weights)
        for axis, flux in enumerate([x.diff(dim=axis).clamp_(-1, 1) for axis in (0, 1)]):
            x.narrow(axis, 0, flux.shape[axis]).addcmul_(flux, reservoir.coupling)
            x.narrow(axis, 1, flux.shape[axis]).addcmul_(flux, reservoir.coupling, value=-1)

        (row, column), (height, width) = (sides < 1).nonzero().T, sign.shape
        rows = (row + torch.tensor([[0], [1], [-1], [0], [0]])).clamp(0, height - 1)
        columns = (column + torch.tensor([[0], [0], [0], [1], [-1]])).clamp(0, width - 1)
        places = rows * width + columns
        near = x.flatten(0, 1).index_select(0, places.flatten()).view(5, -1, x.shape[2])
        rough = (near[1:, :, ::2] - near[0, :, ::2]).abs_().clamp_(max=1).sum(0)
        frame = pad(torch.zeros(height - 2, width - 2), (1, 1, 1, 1), value=1)
        seen = [sign, sides, corners, frame, torch.tensor(-step / 30).exp(), force * sign]
        seen += [lean * sign, gap.abs(), (gap.abs() + 1e-3).log()]
        seen += [(sides > cut).float() for cut in (-0.75, -0.25, 0.25)]
        seen = torch.stack(torch.broadcast_tensors(*seen), -1).flatten(0, 1)[places[0]]
        view = torch.cat([seen[:, :1] * near[0] / (near[0].abs() + 3), seen[:, 1:], rough], 1)

        which = OWN, min(step // options.phase_steps, options.phases - 1)
        screen, readout, z = model.screen[which], model.readout[which], view.sub_(model.centre)
        flip = z.div_(model.spread) @ screen[1:] + screen[0]
        likely = (flip > -6.5).nonzero()[:, 0]
        z, linear = z[likely], len(screen)
        lifted = torch.addmm(model.lift_bias, z, self.lift).relu_()
        flip[likely] = readout[0] + z @ readout[1:linear] + lifted @ readout[linear:]
        logits = torch.full_like(sign, -16).index_put_((row, column), flip) * -sign
        return logits[None, None], (x, sign, step + 1, gaps + gap)


@torch.no_grad()
def _seconds(in_torch: bool) -> float:
    prepare_device("cpu", 1)
    images = photographs(FITTED + TIMED, 64)
    image, masks = (torch.from_numpy(x).float() for x in (images, chan_vese(images, STEPS)))
    torch.manual_seed(0)
    fitted = LocalESN(64, LocalESNOptions())
    fitted.fit([Batch(image[:FITTED], masks[:FITTED])], 0)
    model = TorchLocalESN(fitted) if in_torch else fitted

    def work() -> None:
        for one, start in zip(image[FITTED:], masks[FITTED:, 0], strict=True):
            for _ in roll_out(model, one[None], start[None], STEPS, "threshold"):
                pass

    return seconds(work, 5) / TIMED


def ours() -> float:
    return _seconds(in_torch=False)


def peer() -> float:
    return _seconds(in_torch=True)
