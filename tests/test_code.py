"""Which code counts for a job, and which way imports go."""

import subprocess
import sys

import pytest
from projects import ROOT

from echolevel.records.code import Code

SOURCE = "from echolevel.models import rollout\n\ndef f(x):\n    return f'{x:>{3}}' + 'a'\n"


def digests(source):
    return Code().used_by([], {"mine.py": source})


def test_imports_are_followed():
    assert {"echolevel/models/base.py", "echolevel/models/rollout.py"} < digests(SOURCE).keys()
    assert "echolevel/models/cgru.py" not in digests(SOURCE)
    assert "echolevel/report/style.mplstyle" in Code().used_by(["echolevel.report.draw_figure"], {})


@pytest.mark.parametrize(
    "source",
    [
        "from echolevel import chan_vese",
        "from echolevel import *",
        "import echolevel\necholevel.chan_vese(0)",
        "import echolevel as e\ne.chan_vese(0)",
        "import echolevel.models.base\necholevel.chan_vese(0)",
    ],
)
def test_a_public_name_counts_as_the_code_behind_it(source):
    assert "echolevel/solver/kernel.py" in digests(source)


@pytest.mark.parametrize(
    "old, new, counts",
    [
        ("def f", "# why\ndef f", False),
        ("    return", '    """Text."""\n    return', False),
        ("f(x)", "f(\n    x: int,\n) -> str", False),
        ("\n", "\r\n", False),
        ("'a'", "'b'", True),
        ("{3}", "{3.0}", True),
        ("f(x)", "f(x=0)", True),
    ],
)
def test_only_what_can_change_a_result_counts(old, new, counts):
    assert (digests(SOURCE.replace(old, new)) != digests(SOURCE)) == counts


@pytest.mark.parametrize(
    "program, absent",
    [
        ("import echolevel.cli", "numpy pydantic"),
        (
            "import pathlib, echolevel.engine.today as t; "
            "assert len(t.Today().jobs(pathlib.Path('results'), 'thesis')) > 400",
            "torch numba zarr matplotlib",
        ),
        (
            "import pkgutil, importlib, echolevel.report as r; "
            "[importlib.import_module(m.name) "
            "for m in pkgutil.walk_packages(r.__path__, 'echolevel.report.')]",
            "torch numba",
        ),
    ],
    ids=["help", "plan", "report"],
)
def test_heavy_libraries_stay_out(program, absent):
    loaded = subprocess.check_output(
        [
            sys.executable,
            "-c",
            f"import sys; sys.path[0] = 'workflow'; {program}; print(*sys.modules)",
        ],
        cwd=ROOT,
        text=True,
    )
    assert not set(absent.split()) & set(loaded.split())
