"""Where the workflow's own files are: in the checkout, or inside an installed wheel.

The Snakefile that ``echolevel init`` writes imports SNAKEFILE from here.
"""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
WORKFLOW_FOLDER = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(WORKFLOW_FOLDER / "Snakefile")
DEFAULT_CONFIG = WORKFLOW_FOLDER / "config.yaml"
