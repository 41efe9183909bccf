"""The public image databases and their official archives."""

from typing import NamedTuple


class Archive(NamedTuple):
    name: str
    urls: list[str]  # tried in this order
    sha256: str | None  # as recorded by other users of the official file; None where unknown


def _at(folders: list[str], name: str, sha256: str | None) -> Archive:
    return Archive(name, [f"{folder}/{name}" for folder in folders], sha256)


_WEIZMANN = ["https://www.wisdom.weizmann.ac.il/~vision/Seg_Evaluation_DB/download"]
_BERKELEY = ["https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/BSR"]
_TORONTO = ["https://cave.cs.toronto.edu/kriz", "https://www.cs.toronto.edu/~kriz"]
_BROAD = ["https://data.broadinstitute.org/bbbc/BBBC038"]

ARCHIVES: dict[str, list[Archive]] = {
    "samples": [],
    "wsd": [
        _at(
            _WEIZMANN,
            "Weizmann_Seg_DB_1obj.ZIP",
            "c3aa39699a644e9fc58b86b059ac446cba2f66d57fb92e806e61aeb7d7973de1",
        ),
        _at(_WEIZMANN, "Weizmann_Seg_DB_2obj.zip", None),
    ],
    "bsd": [
        _at(
            _BERKELEY,
            "BSR_bsds500.tgz",
            "97e49d31764f3912f0c4122707d53062ac9e783ba0f095e447a4d53c1a41af8e",
        )
    ],
    "cifar10": [
        _at(
            _TORONTO,
            "cifar-10-binary.tar.gz",
            "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
        )
    ],
    "cifar100": [
        _at(
            _TORONTO,
            "cifar-100-binary.tar.gz",
            "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
        )
    ],
    "nuclei": [
        _at(
            _BROAD,
            "stage1_train.zip",
            "dcb6edc2690f137406638b2309581a71522c4dff19157d118453b448dcddcb68",
        )
    ],
}


WITH_MASKS = ("wsd", "nuclei")
