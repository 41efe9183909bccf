"""The thesis's five networks from stock ``torch.nn`` layers: speed peers and test oracles."""

import torch
from torch import Tensor, nn

State = Tensor | tuple[Tensor, Tensor] | None


class LeakyReservoir(nn.Module):
    """Eq 26, with the calling convention of ``nn.RNN``."""

    def __init__(self, inputs: int, units: int, leak: float) -> None:
        super().__init__()
        self.leak = leak
        self.input = nn.Linear(inputs, units, bias=False).requires_grad_(False)
        self.hidden = nn.Linear(units, units, bias=False).requires_grad_(False)

    def forward(self, x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        now = x.new_zeros(len(x), self.hidden.in_features) if state is None else state
        states = []
        for u in x.unbind(1):
            now = torch.tanh((1 - self.leak) * now + self.leak * (self.input(u) + self.hidden(now)))
            states.append(now)
        return torch.stack(states, 1), now


def head(inputs: int, dense: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, dense), nn.ReLU(), nn.Linear(dense, 64 * 64))


def encoder(blocks: list[tuple[int, int, int, int]], dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, middle, outputs, dilation in blocks:
        layers += [
            nn.Conv2d(inputs, middle, 7, stride=2, dilation=dilation),
            nn.BatchNorm2d(middle),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Conv2d(middle, outputs, 1),
            nn.MaxPool2d(2),
        ]
    return nn.Sequential(*layers, nn.Flatten())


def encoded(layers: nn.Module, image: Tensor, masks: Tensor) -> Tensor:
    frames = torch.stack([image[:, None].expand_as(masks), masks], 2).flatten(0, 1)
    return layers(frames).unflatten(0, masks.shape[:2])


class CodedRecurrent(nn.Module):
    """The CGRU of the author's code."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder = encoder([(2, 64, 64, 1), (64, 128, 128, 1)], 0.5)
        self.recurrent = nn.GRU(512, width, batch_first=True)
        self.output = nn.Linear(width, 64 * 64)

    def forward(self, image: Tensor, masks: Tensor) -> Tensor:
        _, last = self.recurrent(encoded(self.encoder, image, masks))
        return self.output(last).view_as(image)


class Recurrent(nn.Module):
    def __init__(self, kind: str, width: int, dropout: float, leak: float) -> None:
        super().__init__()
        self.encoder = encoder([(2, 32, 64, 2), (64, 128, 128, 1)], dropout)
        self.recurrent: nn.Module
        if kind == "cesn":
            self.recurrent = LeakyReservoir(512, width, leak)
        else:
            cell = {"crnn": nn.RNN, "clstm": nn.LSTM, "cgru": nn.GRU}[kind]
            self.recurrent = cell(512, width, batch_first=True)
        self.head = head(width, width)

    def forward(self, image: Tensor, masks: Tensor, state: State) -> tuple[Tensor, State]:
        hidden, state = self.recurrent(encoded(self.encoder, image, masks), state)
        return self.head(hidden).view_as(masks), state


class Windowed(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs in (2, 32):
            layers += [
                nn.Conv3d(inputs, 32, (3, 7, 7), stride=2, dilation=2),
                nn.BatchNorm3d(32),
                nn.ReLU(),
                nn.MaxPool3d((1, 2, 2), stride=1),
                nn.Dropout3d(dropout),
            ]
        self.encoder = nn.Sequential(*layers, nn.Flatten())
        self.head = head(1152, width)

    def forward(self, image: Tensor, masks: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        past = masks[:, :1].expand(-1, 12, -1, -1) if state is None else state
        frames = torch.cat([past, masks], 1)
        windows = frames.unfold(1, 13, 1).movedim(-1, 2)  # (B, T, 13, 64, 64)
        both = torch.stack([image[:, None, None].expand_as(windows), windows], 2).flatten(0, 1)
        return self.head(self.encoder(both)).view_as(masks), frames[:, -12:]


def stock_network(kind: str, width: int, dropout: float = 0.5, leak: float = 0.5) -> nn.Module:
    return Windowed(width, dropout) if kind == "cnn3d" else Recurrent(kind, width, dropout, leak)
