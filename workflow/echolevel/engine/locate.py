"""Which config.yaml a run of Snakemake means, and which overrides lie over it."""

from pathlib import Path
from typing import Any, NamedTuple

from snakemake.utils import update_config

from echolevel.config.load import Configuration, Tree, is_whole, read_yaml
from echolevel.home import DEFAULT_CONFIG


class Located(NamedTuple):
    #: None if another workflow handed the settings to this one as a module.
    file: Path | None
    tree: Tree
    overrides: Tree

    def configuration(self) -> Configuration:
        folder = Path() if self.file in (None, DEFAULT_CONFIG) else Path(str(self.file)).parent
        return Configuration(self.tree, folder.absolute(), self.overrides)


def locate(workflow: Any, config: Tree) -> Located:
    """``config`` is Snakemake's merger of ``--configfile`` and ``--config``, or a module's."""
    if is_whole(config):
        # It takes config.yaml's place. As an override, its top level would undo every study.
        trees = {Path(file).absolute(): read_yaml(Path(file)) for file in workflow.configfiles}
        whole = [file for file, tree in trees.items() if is_whole(tree)]
        if not whole:
            return Located(None, config, {})
        tree, overrides = trees.pop(whole[-1]), Tree()
        for changes in (*trees.values(), workflow.config_settings.config or {}):
            update_config(overrides, changes)
        return Located(whole[-1], tree, overrides)
    snakefiles = [Path(file.get_path_or_uri(secret_free=True)) for file in workflow.included_stack]
    folders = [Path(), *(snakefile.parent for snakefile in snakefiles)]
    for file in (folder.absolute() / "config.yaml" for folder in folders):
        # A workflow that uses this one as a module may have a config.yaml of its own.
        if file.is_file() and (workflow.modifier.is_main_snakefile() or is_whole(read_yaml(file))):
            return Located(file, read_yaml(file), config)
    return Located(DEFAULT_CONFIG, read_yaml(DEFAULT_CONFIG), config)
