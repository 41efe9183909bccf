"""The kinds of value that settings take, and the section that refuses unknown keys."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def nearest(name: object, valid: Iterable[str]) -> str:
    """The end of a message about a name that is not one of ``valid``."""
    text, names = str(name), list(valid)
    close = get_close_matches(text, names, n=1) or [other for other in names if text in other]
    close = close or get_close_matches(text, names, n=1, cutoff=0)
    return f"the nearest valid one is {close[0]!r}" if close else "there is no valid one here"


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _plain(name: str) -> str:
    letters = name.replace("_", "").replace("-", "")
    if not (letters.isascii() and letters.isalnum() and name[0].isalnum() and len(name) <= 60):
        raise ValueError(
            "a name becomes part of file names, so it must start with a letter or digit and "
            "hold at most 60 of a-z, A-Z, 0-9, '_' and '-'"
        )
    return name


def _listed(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return value if isinstance(value, list) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    if twice := [value for index, value in enumerate(values) if value in values[:index]]:
        raise ValueError(f"{twice[0]} is listed twice")
    return values


#: Units of a layer. An LSTM of this width has a billion weights, 16 times the thesis's.
WIDEST = 16_384

Name = Annotated[str, AfterValidator(_plain)]
Whole = Annotated[int, BeforeValidator(_not_a_switch)]
Number = Annotated[float, BeforeValidator(_not_a_switch)]
Count = Annotated[Whole, Field(ge=1)]
Units = Annotated[Whole, Field(ge=1, le=WIDEST)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
SomeShare = Annotated[Number, Field(gt=0, le=1)]
BelowOne = Annotated[Number, Field(ge=0, lt=1)]
#: For ``Annotated[list[...], *SEVERAL]``: one value, a list, or text with commas between.
SEVERAL = (Field(min_length=1), BeforeValidator(_listed), AfterValidator(_distinct))


class Section(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,  # a job then builds only the validators that it uses
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            faults = [
                f"unknown key {key!r}; {nearest(key, cls.model_fields)}"
                for key in values
                if key not in cls.model_fields
            ]
            if faults:
                raise ValueError(", and ".join(faults))
        return values
