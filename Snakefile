import json
import sys
from functools import partial

from snakemake.utils import min_version

min_version("9.0")

# In a checkout, the rules use the code beside them even if another copy is installed.
sys.path.insert(
    0, os.path.join(workflow.current_basedir.get_path_or_uri(secret_free=True), "workflow")
)

from echolevel.plan import layout, targets
from echolevel.plan.session import Session

# The plan reads config.yaml itself, once per run; `config` holds the command line's overrides.
plan = Session(workflow, config)

ENVIRONMENT = "../../envs/echolevel.yaml"
RUN = 'exec "$ECHOLEVEL_PYTHON" "$ECHOLEVEL_RUN" {output.record:q} {threads} {log:q}'


wildcard_constraints:
    **layout.WILDCARDS,


report: "workflow/captions/workflow.rst"


rule all:
    """Every table and figure, and the page, of the study named by `study`."""
    input:
        targets.whole(plan, plan.study),


include: "workflow/rules/targets.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/provenance.smk"


onstart:
    plan.start()


onsuccess:
    plan.finish()


onerror:
    plan.finish()
