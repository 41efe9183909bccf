"""Training beside the same network from stock layers. Each function returns frames per second."""

import time

import numpy as np
import torch
from material import photographs, seconds, settings_of
from stock import CodedRecurrent, stock_network
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.utils.flop_counter import FlopCounterMode

from echolevel import chan_vese
from echolevel.config.options import CodedRecurrentOptions
from echolevel.config.training import Training
from echolevel.data.batches import Sequences
from echolevel.device import prepare_device
from echolevel.evaluation.losses import absolute_error
from echolevel.models.base import Batch
from echolevel.models.build import build_model
from echolevel.models.coded import CodedCGRU
from echolevel.models.precision import has_bfloat16
from echolevel.training.descent import Descent
from echolevel.training.optimiser import Optimiser
from echolevel.training.sampling import WindowSampler

DEMO_UPDATES = 420


def _data(training: Training, width: int, device: str) -> tuple[np.ndarray, np.ndarray]:
    """One batch: whole sequences, or their eventful middle where an update takes seconds."""
    images = photographs(training.batch, 64)
    masks = chan_vese(images)
    return images, masks[
        :, 40 : 41 + 2 * training.bptt
    ] if width > 1024 and device == "cpu" else masks


def _rate(work, masks: np.ndarray, device: str) -> float:
    def waited() -> None:
        work()
        if device == "cuda":
            torch.cuda.synchronize()

    if device == "cuda":  # graphs are captured at the third call
        waited()
        waited()
    return len(masks) * (masks.shape[1] - 1) / seconds(waited, 3)


def _held(images: np.ndarray, masks: np.ndarray, device: torch.device) -> Sequences:
    whole = (slice(None), 0, np.packbits(masks, -1))
    return Sequences.of(images[:, None], masks.shape[1] - 1, [whole], device, mean=0.5, std=0.25)


def _our_step(study: str, model: str, threads: int, device: str):
    settings = settings_of(study, model)
    place = prepare_device(device, threads)
    images, masks = _data(settings.training, settings.model.options["dense"], device)
    network = build_model(settings.model, 64, 0).to(place)
    training = settings.training.model_copy(update={"batches_per_epoch": 1})
    windows = WindowSampler(_held(images, masks, place), training, 0, network.past_masks)
    descent = Descent(network, training, windows)

    def step() -> None:
        for index, pick in enumerate(windows.picks(0)):
            descent.learn(windows.batch(pick), index, 10_000)

    return step, masks


def ours(study: str, model: str, threads: int, device: str = "cpu") -> float:
    """The product's loop, shuffling and unpacking of the stored bits included."""
    return _rate(*_our_step(study, model, threads, device), device)


def work_per_frame(study: str, model: str, threads: int) -> float:
    """The floating-point operations of our products and convolutions."""
    step, masks = _our_step(study, model, threads, "cpu")
    with FlopCounterMode(display=False) as counter:
        step()
    return counter.get_total_flops() / (len(masks) * (masks.shape[1] - 1))


def _as_an_expert_would(network: torch.nn.Module) -> torch.nn.Module:
    """Convolutions in channels-last, which their activations then take on."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.to(memory_format=torch.channels_last)
        elif isinstance(layer, torch.nn.Conv3d):
            layer.to(memory_format=torch.channels_last_3d)
    return network


def _autocast(device: str) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, has_bfloat16(device))


def peer(study: str, model: str, threads: int, device: str = "cpu") -> float:
    prepare_device(device, threads)
    settings = settings_of(study, model)
    training, options = settings.training, settings.model.options
    images, frames = _data(training, options["dense"], device)
    image = ((torch.from_numpy(images) / 255 - 0.5) / 0.25).to(device)
    masks = torch.from_numpy(frames).float().to(device)
    network = _as_an_expert_would(stock_network(model, options["dense"], options["dropout"])).to(
        device
    )
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    shared = {"lr": training.learning_rate, "weight_decay": training.weight_decay, "fused": True}
    if training.optimiser == "sgd":
        optimiser = torch.optim.SGD(trained, momentum=training.momentum, **shared)
    else:
        optimiser = torch.optim.AdamW(trained, **shared)

    def batch() -> None:
        """Consecutive windows, which cost what shuffled ones do, less the shuffling."""
        state = None
        for first in range(0, masks.shape[1] - 1, training.bptt):
            window = masks[:, first : first + training.bptt + 1]
            with _autocast(device):
                logits, state = network(image, window[:, :-1], state)
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(logits.float(), window[:, 1:]).backward()
            if training.clip:
                torch.nn.utils.clip_grad_norm_(trained, training.clip, foreach=True)
            optimiser.step()
            state = tuple(x.detach() for x in state) if isinstance(state, tuple) else state.detach()

    return _rate(batch, frames, device)


def coded(stock: bool, threads: int, frames: int = 2, width: int = 512) -> float:
    """An update of the CGRU as coded, on 32 examples. The defaults are the laptop study's."""
    images = photographs(32, 64)
    masks = chan_vese(images, 80)[:, 80 - frames :]
    image, sequence = _held(images, masks, torch.device("cpu")).batch(slice(None))
    prepare_device("cpu", threads)
    if stock:
        network = _as_an_expert_would(CodedRecurrent(width))
        optimiser = torch.optim.SGD(network.parameters(), 0.1, momentum=0.9, fused=True)

        def step() -> None:
            optimiser.zero_grad()
            with _autocast("cpu"):
                output = network(image, sequence[:, :-1])
            absolute_error(output.float(), sequence[:, -1]).backward()
            optimiser.step()

        return _rate(step, masks, "cpu")
    keys = dict(target_frame=80, input_frames=frames, loss="absolute_error", weight_decay=0)
    training = settings_of("thesis", "cgru").training.model_copy(update=keys)
    descent = Descent(CodedCGRU(64, CodedRecurrentOptions(units=width)), training)
    return _rate(lambda: descent.learn(Batch(image, sequence), 0, 100), masks, "cpu")


def matrix_rate(threads: int) -> float:
    """Operations per second in a large product, in the precision that our training uses here."""
    prepare_device("cpu", threads)
    a, b = torch.randn(2, 2048, 2048).to(torch.bfloat16 if has_bfloat16("cpu") else torch.float32)
    return 2 * 2048**3 / seconds(lambda: a @ b, 7)


def optimiser_seconds(stock: bool) -> float:
    """CPU seconds of the optimiser in one training job of the demo, with what it imports."""
    prepare_device("cpu", 1)
    settings = settings_of("demo", "cgru")
    model, training = build_model(settings.model, 64, 0), settings.training
    gradients = [(p, torch.randn_like(p)) for p in model.parameters()]
    started = time.process_time()
    if stock:
        adamw = torch.optim.AdamW(model.parameters(), training.learning_rate, fused=True)

        def step() -> None:
            torch.nn.utils.clip_grad_norm_(model.parameters(), training.clip, foreach=True)
            adamw.step()
    else:
        step = Optimiser(model, training).step
    for _ in range(DEMO_UPDATES):
        for parameter, gradient in gradients:
            parameter.grad = gradient
        step()
    return time.process_time() - started
