"""Replaying a function of tensors as a CUDA graph, which spares the launch of each kernel."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

Tensors = tuple[Tensor, ...]

WARM_UP = 2  # ordinary calls per shape, in which the libraries choose kernels and allocate


class Graphed:
    """Each call has the function's effects exactly once. Its result lasts until the next call."""

    def __init__(self, function: Callable[..., Tensors]) -> None:
        self.function = function
        self.stream = torch.cuda.Stream()
        self.calls: Counter[object] = Counter()
        self.graphs: dict[object, tuple[torch.cuda.CUDAGraph, Tensors, Tensors]] = {}

    def __call__(self, *tensors: Tensor) -> Tensors:
        shapes = tuple(tensor.shape for tensor in tensors)
        self.calls[shapes] += 1
        if self.calls[shapes] <= WARM_UP:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                outputs = self.function(*tensors)
            torch.cuda.current_stream().wait_stream(self.stream)
            return outputs
        if shapes not in self.graphs:
            graph, inputs = torch.cuda.CUDAGraph(), tuple(tensor.clone() for tensor in tensors)
            with torch.cuda.graph(graph, stream=self.stream):
                self.graphs[shapes] = graph, inputs, self.function(*inputs)
        graph, inputs, outputs = self.graphs[shapes]
        for slot, tensor in zip(inputs, tensors, strict=True):
            slot.copy_(tensor)
        graph.replay()
        return outputs
