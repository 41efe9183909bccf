"""The built-in models, and the options of each.

An option's default, limits and description stand here and nowhere else. A model's constructor
takes the class that ``KINDS`` names for it.
"""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from echolevel.config.fields import (
    BelowOne,
    Count,
    NonNegative,
    Positive,
    Section,
    Share,
    SomeShare,
    Units,
    Whole,
)


class MaskOptions(Section):
    mask_input: Literal["binary", "signed_distance"] = "binary"
    """How the mask is shown to the network."""


class PrecisionOptions(Section):
    mixed_precision: bool = True
    """Multiply in bfloat16 on a GPU or CPU that has it. `false`: in float32, with no TF32."""


class EncoderOptions(PrecisionOptions):
    dropout: BelowOne = 0.5
    """Chance of dropping an activation in the convolution blocks."""


class HeadOptions(Section):
    dense: Units
    """Units of a dense layer. Default: the study's `width`."""


class CellOptions(Section):
    units: Units
    """Recurrent units. Default: the study's `width`."""


class DenseOptions(EncoderOptions, HeadOptions, MaskOptions):
    pass


class SpatialOptions(Section):
    head: Literal["dense", "spatial"] = "dense"
    """The thesis's head, or the follow-up's, which also sees the mask and ignores `dense`."""


class RecurrentOptions(SpatialOptions, CellOptions, DenseOptions):
    pass


class ReservoirOptions(Section):
    units: Annotated[Units, Field(ge=8)]
    """Reservoir units. Default: the study's `width`."""
    leak: SomeShare = 0.78125
    """The leaking rate."""
    sparsity: Share = 0.8
    """Share of the recurrent weights that are zero. With 1, no unit is linked to another."""
    radius: NonNegative = 0.9
    """The spectral radius."""
    input_scaling: Positive = 1.0
    """Input weights are uniform within plus and minus this."""
    leak_inside: bool = True
    """Eq 26 as printed, with the leak inside the tanh. `false`: the usual leaky integrator."""
    topology: Literal["random", "small_world", "scale_free", "mixed"] = "random"
    """The graph of the recurrent weights."""
    levels: Annotated[Whole, Field(ge=2)] | None = None
    """Round each state to this many levels."""

    @model_validator(mode="after")
    def _can_be_wired(self) -> Self:
        least = {"scale_free": 0.5, "mixed": 0.25}.get(self.topology, 0)
        if self.sparsity < least:
            raise ValueError(f"the topology {self.topology} needs a sparsity of at least {least}")
        if 0 < self.units * (1 - self.sparsity) < 1:
            raise ValueError(f"sparsity {self.sparsity} leaves {self.units} units without links")
        return self


class CESNOptions(SpatialOptions, ReservoirOptions, DenseOptions):
    pass


class ESNOptions(ReservoirOptions, MaskOptions):
    readout: Literal["normal", "pinv", "ridge", "online"] = "ridge"
    """Eq 32, 33, 34 or 39."""
    ridge: NonNegative = 30.0
    """Eq 34's constant."""
    online_rate: Annotated[Positive, Field(lt=2)] = 0.5
    """Eq 39's rate, relative to the energy of the inputs."""
    direct_input: bool = True
    """Whether the readout also sees the encoder's features (Eq 27)."""


class LSMOptions(MaskOptions):
    units: Annotated[Units, Field(ge=8)]
    """Spiking neurons, a fifth of them inhibitory. Default: the study's `width`."""
    reach: Positive = 2.0
    """The distance on the grid at which a synapse has become e times less likely."""
    synapse: NonNegative = 0.1
    """Mean rise of a potential from one excitatory spike. A neuron fires at 1."""
    input_scaling: Positive = 0.02
    """Input weights are uniform within plus and minus this."""
    ticks: Count = 8
    """Steps of the simulation for each mask."""
    membrane_ticks: Positive = 10.0
    """The time constant with which a potential leaks."""
    filter_ticks: Positive = 8.0
    """The time constant of the filter through which the readout sees the spikes."""
    ridge: Positive = 10.0
    """Eq 34's constant."""


class EvolinoOptions(MaskOptions):
    cells: Units = 128
    """The LSTM's memory cells."""
    input_scaling: Positive = 0.008
    """Input weights start uniform within plus and minus this."""
    generations: Annotated[Whole, Field(ge=0)] = 5
    """Generations in an epoch. With 0, the LSTM stays random."""
    offspring: Count = 4
    """Mutants in a generation. A readout is fitted to each."""
    mutated_cells: Count = 4
    """Cells in which a mutant differs from its parent."""
    mutation: Positive = 0.05
    """Scale of the Cauchy noise, relative to the range in which a weight starts."""
    ridge: Positive = 1.0
    """Eq 34's constant."""


class LocalESNOptions(Section):
    informed: bool = True
    """Whether the inputs include the contrast between the two regions' means."""
    pooling: bool = True
    """Whether a reservoir that is not informed gets its units' means over the image fed back."""
    units: Units = 48
    """Reservoir units at each pixel."""
    features: Units = 256
    """Random features between the reservoir and the readout."""
    min_leak: SomeShare = 0.005
    """The slowest unit's leaking rate. The fastest has 1."""
    coupling: Annotated[NonNegative, Field(le=0.25)] = 0.24
    """Largest share of its difference from each neighbour that a unit trades in a step."""
    mixing: Annotated[NonNegative, Field(lt=1)] = 0.0
    """Spectral radius of a random matrix that mixes the units of a pixel. 0: they do not mix."""
    readouts: Annotated[Count, Field(le=2)] = 2
    """2: one readout for the solver's masks and one for the model's own. 1: one for both."""
    accumulate: bool = True
    """Whether chances of a flip add up when the model goes on alone from a mask of the solver's."""
    phases: Count = 5
    """Stretches of the evolution with their own readout weights."""
    phase_steps: Count = 18
    """Steps in a phase. The last phase has no end."""
    closed_loop: NonNegative = 20.0
    """Weight of pixels from the model's own roll-outs, in the readout that makes roll-outs."""
    ridge: Positive = 10.0
    """Penalty on the readout's squared weights."""
    rows: Count = 600_000
    """Sampled pixels held at a time, which bounds the fit's memory."""


class PixelGRUOptions(PrecisionOptions):
    repeat_edge: bool = True
    """Whether the image's edge is repeated beyond it. `false`: a convolution sees zeros there."""


class ConvGRUOptions(PixelGRUOptions):
    channels: Annotated[Units, Field(ge=2)] = 11
    """Size of each pixel's state."""
    width: Units = 16
    """Size of the layers before the gates."""
    pooling: bool = True
    """Whether two channels' means over the image are fed back to every pixel."""


class RLSOptions(PixelGRUOptions):
    channels: Units = 9
    """Size of each pixel's state."""
    width: Units = 48
    """Size of the layers before the gates."""
    hidden_curvature: bool = True
    """Take the curvature of the state's slowest channel. `false`: of the mask."""
    hold_polarity: bool = False
    """Whether the region that starts brighter counts as such until a mask clearly reverses it."""


class CodedOptions(EncoderOptions):
    pixel_z_score: bool = True
    """Z-score each pixel of the image with that pixel's statistics over the training images."""
    norm_momentum: SomeShare = 0.01
    """The weight of each batch in BatchNorm's running statistics."""


class FrameOptions(Section):
    frames: Annotated[Whole, Field(ge=7, le=10_000)] = 79
    """Frames that the network reads. If `input_frames` is fewer, the first of them is repeated."""


class CodedRecurrentOptions(CellOptions, CodedOptions):
    pass


class CodedCESNOptions(ReservoirOptions, FrameOptions, CodedOptions):
    pass


class CodedCNN3DOptions(HeadOptions, FrameOptions, CodedOptions):
    pass


class Kind(NamedTuple):
    path: str
    options: type[Section]
    thesis: bool = False
    sizes: range | None = None


#: Smaller images leave the second convolution nothing; larger ones need gigabytes of output layer.
_DENSE = range(48, 129)

KINDS = {
    "cesn": Kind("echolevel.models.cesn.CESN", CESNOptions, True, _DENSE),
    "crnn": Kind("echolevel.models.crnn.CRNN", RecurrentOptions, True, _DENSE),
    "clstm": Kind("echolevel.models.clstm.CLSTM", RecurrentOptions, True, _DENSE),
    "cgru": Kind("echolevel.models.cgru.CGRU", RecurrentOptions, True, _DENSE),
    "cnn3d": Kind("echolevel.models.cnn3d.CNN3D", DenseOptions, True, _DENSE),
    "esn": Kind("echolevel.models.esn.ESN", ESNOptions, False, _DENSE),
    "lsm": Kind("echolevel.models.lsm.LSM", LSMOptions, False, _DENSE),
    "evolino": Kind("echolevel.models.evolino.Evolino", EvolinoOptions, False, _DENSE),
    "local_esn": Kind("echolevel.models.local_esn.LocalESN", LocalESNOptions),
    "convgru": Kind("echolevel.models.convgru.ConvGRU", ConvGRUOptions),
    "rls": Kind("echolevel.models.rls.RecurrentLevelSet", RLSOptions),
    "coded_cesn": Kind("echolevel.models.coded.CodedCESN", CodedCESNOptions, True, _DENSE),
    "coded_crnn": Kind("echolevel.models.coded.CodedCRNN", CodedRecurrentOptions, True, _DENSE),
    "coded_clstm": Kind("echolevel.models.coded.CodedCLSTM", CodedRecurrentOptions, True, _DENSE),
    "coded_cgru": Kind("echolevel.models.coded.CodedCGRU", CodedRecurrentOptions, True, _DENSE),
    "coded_cnn3d": Kind("echolevel.models.coded.CodedCNN3D", CodedCNN3DOptions, True, _DENSE),
}
BASELINES = ("white_noise", "copy", "all_foreground", "threshold", "checkerboard", "thumbnail")
#: Those that are scored where ``training.target_frame`` is set.
TARGET_BASELINES = ("white_noise", "copy", "all_foreground", "thumbnail")
#: Each built-in model's class of options, by the path of its own class.
OPTIONS = {kind.path: kind.options for kind in KINDS.values()}
