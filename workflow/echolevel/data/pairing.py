"""Telling images from masks by their names, and finding each mask's image."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath

from echolevel.errors import UserError

MASK_WORD = re.compile(
    r"masks?|labels?|segs?|segmentations?|gt|groundtruths?|truth|annos?|annotations?|trimaps?"
)
#: An image's further masks are named "image//1", "image//2" and so on. No path holds "//".
FURTHER = "//"


class Pattern:
    """File names such as ``{name}_mask.*``, at any depth and in either case.

    A wildcard in braces is text that an image shares with its mask, and ``*`` is any other text.
    Where there are no braces, the first ``*`` stands for ``{name}``.
    """

    def __init__(self, text: str | None) -> None:
        text = unicodedata.normalize("NFC", text or "*").removeprefix("./")
        text = re.sub(r"\*\*/|\*(?=\*)", "", text)  # a pattern matches at any depth as it is
        text = text if "{" in text else text.replace("*", "{name}", 1)
        text += ".*" * text.endswith("}")  # the extension is never shared
        self.wildcards: set[str] = set()
        expression = "(?P<_folders>(?:.*/)??)"
        for part in re.split(r"(\{\w+\}|\*)", text):
            if part == "*":
                expression += "[^/]*"
            elif not part.startswith("{"):
                expression += re.escape(part)
            else:
                wildcard = part[1:-1]
                known = wildcard in self.wildcards
                expression += f"(?P={wildcard})" if known else f"(?P<{wildcard}>.+)"
                self.wildcards.add(wildcard)
        self.expression = re.compile(expression, re.IGNORECASE | re.DOTALL)

    def matches(self, name: str) -> bool:
        return self.expression.fullmatch(name) is not None

    def shared(self, name: str, other: "Pattern") -> str:
        """What a name that matches must have in common with its partner under ``other``."""
        common = sorted(self.wildcards & other.wildcards)
        if not common:
            raise UserError("image_pattern and mask_pattern have no wildcard in common")
        match = self.expression.fullmatch(name)
        assert match is not None
        return (match["_folders"] + "/".join(match[wildcard] for wildcard in common)).casefold()


def owners(
    images: Iterable[str], masks: Iterable[str], image_pattern: Pattern, mask_pattern: Pattern
) -> dict[str, list[str]]:
    """For each mask, the images that it could belong to."""
    by_shared = defaultdict(list)
    for image in images if masks else []:
        by_shared[image_pattern.shared(image, mask_pattern)].append(image)
    return {mask: by_shared[mask_pattern.shared(mask, image_pattern)] for mask in masks}


def same_proportions(one: Sequence[float], other: Sequence[float]) -> bool:
    """Whether a mask and an image, each given as its height and width, can show the same view."""
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) <= 0.05


def likely_masks(names: Collection[str], flat: Collection[str]) -> dict[str, str]:
    """Those of a folder's images that may be masks, each with the reason.

    ``flat`` are the names of pictures with only a few values. This only ever leads to a question:
    nothing is taken for a mask because of it.
    """
    paths = {name: PurePosixPath(name) for name in names}
    filed = {name for name, path in paths.items() if _says_mask(str(path.parent))}
    found = dict.fromkeys(
        filed if len(filed) < len(names) else [], "its folder is named like masks"
    )
    marked = {*found, *flat, *(name for name, path in paths.items() if _says_mask(path.stem))}
    by_stem: dict[str, str] = {}
    plain: dict[object, str] = {}
    for name in sorted(names, key=lambda name: name in marked):
        path = paths[name]
        if (first := by_stem.setdefault(str(path.with_suffix("")).casefold(), name)) != name:
            found[name] = f"it has the name of {first}"
        words = _words(path.stem)
        numbers = ("numbers", *filter(str.isdecimal, words))
        if name not in marked:
            plain |= dict.fromkeys([words, numbers] if numbers[1:] else [words], name)
            continue
        ends = [part for cut in range(len(words)) for part in (words[cut:], words[: cut + 1])]
        if partner := next(filter(None, map(plain.get, [*ends, numbers])), None):
            found.setdefault(name, f"it looks like a mask of {partner}")
    return dict(sorted(found.items()))


def _words(text: str) -> tuple[str, ...]:
    """Runs of letters or digits. A capital after a small letter starts a word."""
    return tuple(re.findall(r"\d+|[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).casefold()))


def _says_mask(text: str) -> bool:
    return any(map(MASK_WORD.fullmatch, _words(text)))
