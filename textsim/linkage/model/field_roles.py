"""Which fields name the thing, which belong to one person alone, and which only describe."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.fields import roles
from textsim.linkage.model.records import Floats, Records

Mask = NDArray[np.bool_]  # by field

_SHORT_NAME = 3.5  # words, on average: such are people's names


def _with_role(records: Records, role: re.Pattern[str]) -> Mask:
    return np.array([roles.has_role(role, field.headers) for field in records.fields])


def named_by_header(records: Records) -> Mask:
    """The fields whose headers say that they name the thing, or the only field; perhaps none."""
    fields = records.fields
    is_name: Mask = _with_role(records, roles.NAME) & [field.kind == "text" for field in fields]
    if not is_name.any():
        has_word = [at for at, field in enumerate(fields) if "name" in " ".join(field.headers)]
        is_name[has_word[:1] or [0] * (len(fields) == 1)] = True
    return is_name


class FieldRoles(NamedTuple):
    name: Mask  # at least one
    given: Mask  # the names but a family's
    short_given: Mask  # those of a few words, beside other fields
    other: Mask  # text and phone numbers that are no name
    birth: Mask
    event: Mask  # other dates
    personal: Mask  # e-mail addresses and the like
    words_in_name: float  # on average
    has_short_names: bool  # by their headers

    @classmethod
    def of(cls, records: Records, importance: Floats) -> "FieldRoles":
        kinds = np.array([field.kind for field in records.fields])
        by_header = named_by_header(records)
        # Else the field that tells the most. One with a single value agrees in every pair, and names nothing.
        variety = np.array([span.stop - span.start - 0.9 for span in records.value_spans]) / records.filled
        telling = importance * np.sqrt(variety) * np.where(kinds == "text", 1, 1e-3)
        name = by_header if by_header.any() else np.arange(len(kinds)) == telling.argmax()
        words = np.diff(records.value_words.offsets)
        mean_words = np.array([words[span].mean() for span in records.value_spans])
        given = name & ~_with_role(records, roles.FAMILY_NAME)
        short_given = given & (mean_words < _SHORT_NAME) & (len(kinds) > 1)
        birth = (kinds == "date") & _with_role(records, roles.BIRTH_DATE)
        return cls(
            name,
            given,
            short_given,
            other=((kinds == "text") | (kinds == "phone")) & ~name,
            birth=birth,
            event=(kinds == "date") & ~birth,
            personal=_with_role(records, roles.PERSONAL_ID),
            words_in_name=float(mean_words[name].sum()),
            has_short_names=bool((short_given & by_header).any()),
        )
