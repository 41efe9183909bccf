"""The choice of device and precision. GPUs are mocked with what torch reports of real ones."""

import pytest
import small
import torch

from echolevel.device import prepare_device
from echolevel.errors import UserError

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]
CUDA_12 = ["sm_50", "sm_60", "sm_70", "sm_75", "sm_80", "sm_86", "sm_90"]
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version {}). Please update your"
FIX = "pip install torch==2.13.0+{0} --index-url https://download.pytorch.org/whl/{0}"


@pytest.fixture
def machine(monkeypatch):
    def mock(error=None, card=(8, 6), kernels=CUDA_13, build="cu130", nvidia_smi=None):
        def init():
            if error:
                raise RuntimeError(error)

        monkeypatch.setattr(torch, "__version__", f"2.13.0+{build}")
        monkeypatch.setattr(torch.version, "cuda", {"cu130": "13.0", "cu126": "12.6"}.get(build))
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: build != "cpu")
        monkeypatch.setattr(torch.cuda, "init", init)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: card)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: kernels)
        monkeypatch.setattr("shutil.which", lambda name: nvidia_smi)

    with torch.backends.cudnn.flags(enabled=True):  # puts cudnn.benchmark back
        yield mock


@pytest.mark.parametrize(
    "found, cause, fix",
    [
        (dict(error=OLD_DRIVER.format(12080)), "too old: it supports CUDA 12.8", "cu126"),
        (dict(error=OLD_DRIVER.format(11040)), "CUDA 13.0. Update the driver.", None),
        (dict(error="CUDA unknown error - this may be due to"), "CUDA unknown error", None),
        (dict(card=(7, 0)), "Card is too old", "cu126"),
        (dict(card=(3, 7)), "use a newer card", None),
        (dict(card=(12, 0), kernels=CUDA_12, build="cu126"), "Card is too new", "cu130"),
        (dict(build="cpu", nvidia_smi="/bin/nvidia-smi"), "is the CPU build", "cu130"),
    ],
)
def test_an_unusable_gpu_is_explained(found, cause, fix, machine, caplog):
    machine(**found)
    with pytest.raises(UserError) as error:
        prepare_device("cuda", 1)
    assert prepare_device("auto", 1).type == "cpu"
    for message in (str(error.value), caplog.text):
        assert cause in message and "partition" not in message
        assert FIX.format(fix) in message if fix else "pip install" not in message


@pytest.mark.parametrize(
    "found, advice",
    [
        (dict(error="Found no NVIDIA driver on your system. Please check that"), "partition"),
        (dict(error="No CUDA GPUs are available"), "partition"),
        (dict(build="cpu"), "is the CPU build"),
    ],
)
def test_without_a_gpu_only_a_job_that_needs_one_complains(found, advice, machine, caplog):
    machine(**found)
    assert prepare_device("auto", 1).type == "cpu" and not caplog.text
    with pytest.raises(UserError, match=advice):
        prepare_device("cuda", 1)


@pytest.mark.parametrize(
    "found",
    [
        dict(card=(8, 9)),
        dict(card=(6, 1), kernels=CUDA_12, build="cu126"),
        dict(card=(12, 0), kernels=["sm_90a", "compute_90"]),
    ],
)
def test_a_card_that_the_kernels_run_on_is_used(found, machine):
    machine(**found)
    assert [prepare_device(name, 1).type for name in ("auto", "cuda", "cpu")] == [
        "cuda",
        "cuda",
        "cpu",
    ]


def test_a_model_without_mixed_precision_gets_no_tf32():
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    cudnn.allow_tf32 = matmul.allow_tf32 = True
    small.model("cgru", mixed_precision=False)
    assert not cudnn.allow_tf32 and not matmul.allow_tf32
    assert "tf32" not in {part.fp32_precision for part in (cudnn.conv, cudnn.rnn, matmul)}
    small.model("cgru")
    assert cudnn.conv.fp32_precision == "tf32"
