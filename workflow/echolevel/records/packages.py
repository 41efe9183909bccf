"""The libraries that a result was made with."""

import platform
import sys

from echolevel import __version__


def loaded_packages() -> dict[str, str]:
    """The version of every library that this process has loaded."""
    tops = {name: m for name, m in sys.modules.items() if "." not in name and name[0] != "_"}
    versions = {name: getattr(m, "__dict__", {}).get("__version__") for name, m in tops.items()}
    found = {n: str(v) for n, v in versions.items() if v and n not in sys.stdlib_module_names}
    return {
        "python": platform.python_version(),
        "echolevel": __version__,
        **dict(sorted(found.items())),
    }
