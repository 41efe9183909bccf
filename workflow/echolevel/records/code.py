"""The code that a job really uses, found by following imports, and its digest."""

import ast
import hashlib
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from echolevel import PUBLIC
from echolevel.errors import UserError
from echolevel.home import PACKAGE

RESOURCES = (".mplstyle", ".html", ".css", ".js", ".csv")
#: Settings reach a job as values, which are compared on their own. So their declarations do not
#: count as its code, and a new key reruns nothing. config/grid.py computes, and does count.
DECLARATIONS = re.compile(r"echolevel/config/(?!grid\.py)")
_IGNORED = ("annotation", "returns", "kind", "type_comment")


def _normalised(node: Any) -> Any:
    """A syntax tree without what cannot change a result, and the same in every Python version."""
    if isinstance(node, list):
        return [_normalised(item) for item in node if not _is_inert(item)]
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.JoinedStr):  # some versions end a format with an empty text
        return "f", _normalised(
            [part for part in node.values if getattr(part, "value", None) != ""]
        )
    fields = ((name, value) for name, value in ast.iter_fields(node) if name not in _IGNORED)
    kept = [
        (name, _normalised(value)) for name, value in fields if value is not None and value != []
    ]
    return type(node).__name__, [field for field in kept if field[1] != []]


def _is_inert(node: Any) -> bool:
    """A docstring, or a block for the type checker."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.If) and getattr(node.test, "id", None) == "TYPE_CHECKING"


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not _is_inert(child):
            yield from _walk(child)


class Code:
    """The package's files as they were at one moment, by their paths from ``echolevel/``."""

    def __init__(self, package: Path = PACKAGE) -> None:
        self.files = {
            "echolevel/" + path.relative_to(package).as_posix(): path.read_bytes()
            for path in sorted(package.rglob("*"))
            if path.suffix in (".py", *RESOURCES)
            and "bundle" not in path.relative_to(package).parts
            if path.is_file() and not path.name.startswith(".")
        }
        self._read: dict[str, tuple[str, set[str]]] = {}

    def _file_of(self, module: str) -> str | None:
        stem = module.replace(".", "/")
        return next((f for f in (f"{stem}.py", f"{stem}/__init__.py") if f in self.files), None)

    def _file_of_name(self, module: str, name: str) -> str | None:
        """The file behind ``from module import name``."""
        if module == "echolevel" and name in PUBLIC:
            return self._file_of(PUBLIC[name])
        return self._file_of(f"{module}.{name}") or self._file_of(module)

    def _analyse(self, name: str, source: str | bytes) -> tuple[str, set[str]]:
        """A source's digest, and the package's files that it imports or names."""
        try:
            tree = ast.parse(source, name)
        except SyntaxError as error:
            raise UserError(f"{name}, line {error.lineno}: {error.msg}") from None
        folder, used = posixpath.dirname(name), set()
        nodes = list(_walk(tree))
        imports = [a for node in nodes if isinstance(node, ast.Import) for a in node.names]
        aliases = {"echolevel"} | {a.asname for a in imports if a.name == "echolevel" and a.asname}
        for node in nodes:
            if isinstance(node, ast.Import):
                used |= {self._file_of(alias.name) for alias in node.names}
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in aliases:
                used.add(self._file_of_name("echolevel", node.attr))
            elif isinstance(node, ast.ImportFrom):
                above = name.split("/")[: -node.level] if node.level else []
                module = ".".join([*above, *filter(None, [node.module])])
                names = [alias.name for alias in node.names]
                used |= {self._file_of_name(module, n) for n in (PUBLIC if "*" in names else names)}
            elif isinstance(node, ast.Constant) and str(node.value).endswith(RESOURCES):
                used.add(f"{folder}/{node.value!s}")
        digest = hashlib.sha256(ascii(_normalised(tree)).encode()).hexdigest()
        found = {file for file in used if file in self.files}
        # The package's own file holds only its version and the list of its public names.
        return digest, {f for f in found - {"echolevel/__init__.py"} if not DECLARATIONS.match(f)}

    def read(self, name: str) -> tuple[str, set[str]]:
        if name not in self._read:
            content = self.files[name]
            if name.endswith(".py"):
                self._read[name] = self._analyse(name, content)
            else:
                self._read[name] = (
                    hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest(),
                    set(),
                )
        return self._read[name]

    def current(self, used: dict[str, str]) -> dict[str, str]:
        """Today's digests of the files that a job used. A user's own file counts as unchanged."""
        ours = {name: self.read(name)[0] for name in used if name in self.files}
        return ours | {k: digest for k, digest in used.items() if not k.startswith("echolevel/")}

    def used_by(self, modules: list[str], own: dict[str, str]) -> dict[str, str]:
        """The digest of each file that ``modules`` and a user's ``own`` sources reach."""
        digests, waiting = {}, {module.replace(".", "/") + ".py" for module in modules}
        for name, source in own.items():
            digests[name], used = self._analyse(name, source)
            waiting |= used
        while waiting:
            name = waiting.pop()
            digests[name], used = self.read(name)
            waiting |= used - digests.keys()
        return dict(sorted(digests.items()))
