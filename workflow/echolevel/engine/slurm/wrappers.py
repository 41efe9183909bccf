"""The ``sbatch`` and ``squeue`` that Snakemake's Slurm plugin finds first on its PATH.

The plugin waits for ever on a job that was pre-empted, that can never start, or that Slurm has
forgotten, and on all jobs once a few queries in a row have failed. These call the site's own
programs, and report each of those cases in terms that the plugin acts on.

This file runs as a script, once for each call, so it imports only the standard library.
"""

import hashlib
import math
import os
import re
import subprocess
import sys
from pathlib import Path

#: In the run's folder: a line "NAME ID" for each job. All jobs of a run have the same name.
SUBMITTED = "submitted"
#: Ends the name of a note that says why a job was cancelled.
REFUSED = ".refused"
#: Reasons for waiting that only an administrator could remove.
NEVER_STARTS = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|MaxMemPerLimit|(QOS|Assoc)Max\w*Per(Job|Node)\w*"
    r"|QOSMin\w+|(Account|QOS)NotAllowed|JobHoldMaxRequeue|launch.failed.requeued.held"
)


def ask(*command: str) -> list[str] | None:
    """The lines that a Slurm program prints. None if it fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=40)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.splitlines()


def queue(name: str, columns: str, *options: str) -> list[str] | None:
    """With ``--all``, which adds the jobs in hidden partitions."""
    return ask("squeue", "--all", "--noheader", f"--name={name}", f"--format={columns}", *options)


def submitted(folder: Path) -> dict[str, str]:
    """Each job's name, by its id."""
    lines = (line.split() for line in (folder / SUBMITTED).read_text().splitlines())
    return {fields[1]: fields[0] for fields in lines if len(fields) == 2}


def minutes(limit: str) -> float:
    """A time limit as ``sinfo`` prints it: ``[[days-]hours:]minutes:seconds``, or a word."""
    if not (match := re.fullmatch(r"(?:(?:(\d+)-)?(\d+):)?(\d+):\d+", limit.strip())):
        return math.inf
    days, hours, rest = (int(part or 0) for part in match.groups())
    return (days * 24 + hours) * 60 + rest


def _value(arguments: list[str], option: str) -> str:
    return arguments[arguments.index(option) + 1] if option in arguments[:-1] else ""


def _note(folder: Path, comment: str) -> Path:
    """A job's comment names its rule and wildcards, and so is the same in every attempt."""
    return folder / (hashlib.sha256(comment.encode()).hexdigest() + REFUSED)


def _within_limit(arguments: list[str]) -> list[str]:
    """Ask for no more minutes than the partition allows, unless a QOS may lift that limit."""
    asked, partitions = _value(arguments, "-t"), _value(arguments, "-p")
    if not (asked.isdecimal() and partitions) or any(a.startswith("--qos") for a in arguments):
        return arguments
    limits = ask("sinfo", "--noheader", f"--partition={partitions}", "--format=%l")
    allowed = min(int(asked), max(map(minutes, limits or []), default=math.inf))
    place = arguments.index("-t") + 1
    return [*arguments[:place], str(allowed), *arguments[place + 1 :]]


def sbatch(folder: Path, arguments: list[str]) -> int:
    name = _value(arguments, "--job-name")
    if not name or "--clusters" in arguments:  # not a job that this cluster's queue will show
        return subprocess.call(["sbatch", *arguments])
    _note(folder, _value(arguments, "--comment")).unlink(missing_ok=True)
    done = subprocess.run(["sbatch", *_within_limit(arguments)], stdout=subprocess.PIPE, text=True)
    # A site's own sbatch may print more lines than the one with the id.
    ids = re.findall(r"^(?:Submitted batch job )?(\d+)(?:;\S+)?$", done.stdout, re.MULTILINE)
    if ids and not done.returncode:
        with (folder / SUBMITTED).open("a") as file:
            file.write(f"{name} {ids[-1]}\n")
    print(done.stdout, end="")
    return done.returncode


def squeue(folder: Path, arguments: list[str]) -> int:
    if "--format=%i|%T" not in arguments:  # not the plugin's question for its jobs' states
        return subprocess.call(["squeue", *arguments])
    unlisted = set(submitted(folder))
    lines = queue(_value(arguments, "--name"), "%i|%T|%P|%r|%k", "--states=all")
    if lines is None:
        return 0  # the plugin asks again about jobs that an answer leaves out
    for line in (line for line in lines if line.count("|") >= 4):
        job, state, partitions, reason, comment = line.split("|", 4)
        unlisted.discard(job.partition("_")[0])
        # With several partitions, the reason may hold for only one of them.
        stuck = state == "PENDING" and "," not in partitions and NEVER_STARTS.fullmatch(reason)
        if stuck and ask("scancel", job) is not None:
            state = "CANCELLED"
            _note(folder, comment).write_text(
                f"Slurm job {job} ({comment}):\nit was cancelled, because it could never start in "
                f"the partition {partitions}. Slurm's reason is {reason}. Change `resources` in "
                "config.yaml, or the account or the partition in slurm/profile.yaml."
            )
        # A pre-empted job that Slurm will run again is PENDING or SUSPENDED instead.
        print(f"{job}|{'CANCELLED' if state == 'PREEMPTED' else state}")
    for job in unlisted:
        print(f"{job}|FAILED")  # if it had in fact finished, its retry takes the kept result
    return 0


def main(folder: str, program: str, *arguments: str) -> int:
    entries = os.environ["PATH"].split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(entry for entry in entries if entry != folder)
    return {"sbatch": sbatch, "squeue": squeue}[program](Path(folder), list(arguments))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
