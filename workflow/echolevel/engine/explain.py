"""What a dry run says about why its jobs would run."""

from collections import defaultdict

from echolevel.records.job import Job
from echolevel.records.plan import Decision
from echolevel.records.staleness import listed


def reason(decision: Decision) -> str:
    """What has changed for the job itself. Empty if it is new, or only follows another."""
    return listed(change.sentence for change in decision.changes)


def explain(decisions: list[tuple[Job, Decision]]) -> str:
    causes, counts = defaultdict(list), defaultdict[str, int](int)
    for job, decision in decisions:
        if decision.kept and not decision.replaced:
            counts["kept from earlier work, and only copied into the study"] += 1
        elif not (decision.runs or decision.replaced):
            continue
        elif decision.changes:
            causes[reason(decision)].append(job.id)
        elif decision.forced:
            counts["forced"] += 1
        elif decision.stored is None:
            counts["without a result so far"] += 1
        else:
            counts["after those; a model whose inputs come out the same is not trained again"] += 1
    lines = [f"  {cause}\n      {listed(names, 3)}" for cause, names in causes.items()]
    lines += [f"  {n} job{'s' * (n != 1)} {text}" for text, n in counts.items()]
    return "\n".join(["", "Why:", *lines]) if lines else ""
