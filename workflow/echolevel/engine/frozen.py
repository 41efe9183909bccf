"""A run's settings and code, copied aside so that editing them cannot reach a queued job."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from echolevel.data.own_files import STATE
from echolevel.engine.project import Project
from echolevel.files import write_text
from echolevel.home import SNAKEFILE

MAIN = """\
import sys

sys.path[0] = {code!r}
if sys.argv[1] == "echolevel":
    from echolevel.cli import main

    main(sys.argv[2:])
else:
    from echolevel.engine.runner import main

    main({run!r}, *sys.argv[1:])
"""


def freeze(project: Project) -> Path:
    """Return a folder that Python runs as the program of any of the planned jobs."""
    state = (project.root / STATE).resolve()
    state.mkdir(parents=True, exist_ok=True)
    files = project.code.files | {"echolevel/bundle/Snakefile": Path(SNAKEFILE).read_bytes()}
    # Named by its content, so that later runs reuse its bytecode and the compiled solver.
    code = state / f"code-{hashlib.sha256(repr(files).encode()).hexdigest()[:16]}"
    run = Path(tempfile.mkdtemp(prefix="run-", dir=state))
    if not code.exists():
        for name, content in files.items():
            (run / "code" / name).parent.mkdir(parents=True, exist_ok=True)
            (run / "code" / name).write_bytes(content)
        os.rename(run / "code", code)
    plan = {
        "git": git_state(project.root),
        "default": project.configuration.default,
        "studies": list(project.configuration.studies),
        "jobs": {f"{j.study}/{j.id}": asdict(j) for jobs in project.planned.values() for j in jobs},
    }
    write_text(run / "plan.json", json.dumps(plan))
    write_text(run / "__main__.py", MAIN.format(code=str(code), run=str(run)))
    return run


def git_state(root: Path) -> dict[str, Any]:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True).stdout

    commit = git("rev-parse", "--verify", "-q", "HEAD").strip() if shutil.which("git") else ""
    if not commit:
        return {"commit": None, "dirty": None}
    changes = git("status", "--porcelain", "--", ".", ":!results", ":!.snakemake")
    return {"commit": commit, "dirty": bool(changes)}
