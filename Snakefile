import sys

from snakemake.utils import min_version

min_version("9.27")

# The rules use the code beside them, even if another copy is installed. A cluster job uses the
# copy that was frozen for its run.
BESIDE = os.path.join(workflow.current_basedir.get_path_or_uri(secret_free=True), "workflow")
sys.path.insert(0, os.environ.get("ECHOLEVEL_CODE", BESIDE))

from echolevel.engine.adapter import Adapter
from echolevel.engine.targets import whole

adapter = Adapter(workflow, config)
project, studies, tracked = adapter.project, adapter.studies, adapter.tracked

# A job calls run() in the module named by its param `stage`. `uses` names further code that its
# result depends on, and `site` holds what must not change a result. All other params are the
# job's settings.
RUN = 'exec "$ECHOLEVEL_PYTHON" "$ECHOLEVEL_RUN" {output.record:q} {threads} {log:q}'
ENVIRONMENT = "../../envs/echolevel.yaml"


wildcard_constraints:
    study="(?!published/)[A-Za-z0-9_-]+",
    dataset=r"[A-Za-z0-9_-]+(?:\+[a-z0-9]+)?",
    model="[A-Za-z0-9_+-]+",
    series="[A-Za-z0-9_-]+",
    name="[A-Za-z0-9_-]+",
    archive=r"[^/]+\.(?:zip|ZIP|tgz|gz)",
    seed=r"\d+",
    part=r"\d+",


report: "workflow/captions/workflow.rst"


rule all:
    """Every table and figure, and the page, of the study named by `study`."""
    input:
        adapter.files_of("results", whole(project.configuration.default)),


include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/transfer.smk"
include: "workflow/rules/fitting.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/provenance.smk"
