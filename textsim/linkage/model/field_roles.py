"""Which fields name the thing, which belong to one person alone, and which only describe."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.fields import lexicon, roles
from textsim.linkage.model.records import Floats, Records

Mask = NDArray[np.bool_]  # by field

_LEAST_IMPORTANCE, _TELLING_MATCHES = 0.3, 3  # nats; and the likely matches that it takes to show that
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


def _holds_variants(records: Records) -> Mask:
    """The fields in which most words are colours or sizes."""
    offsets = records.value_words.offsets
    is_variant = records.words["kind"] & (lexicon.COLOUR | lexicon.SIZE) > 0
    own = (is_variant[offsets[span.start] : offsets[span.stop]] for span in records.value_spans)
    return np.array([len(words) > 2 and words.mean() > 0.5 for words in own])


class FieldRoles(NamedTuple):
    name: Mask  # at least one
    given: Mask  # the names but a family's
    short_given: Mask  # those of a few words, beside other fields
    other: Mask  # text and phone numbers that are no name
    birth: Mask
    event: Mask  # other dates
    personal: Mask  # e-mail addresses and the like
    phone: Mask
    variant: Mask  # another value is another thing: a colour, a size, or within one table an invoice's number
    has_payments: bool  # amounts with dates
    words_in_name: float  # on average

    @classmethod
    def of(cls, records: Records, importance: Floats, matches: float) -> "FieldRoles":
        kinds = np.array([field.kind for field in records.fields])
        by_header = named_by_header(records)
        # Else the field that tells the most. One with a single value agrees in every pair, and names nothing.
        shares = records.value_counts / np.maximum(records.value_totals, 1)  # of each value's records
        distinct = np.array([shares[span].sum() for span in records.value_spans])
        variety = np.maximum(distinct - 0.9, 0) / np.maximum(records.filled, 1)
        telling = importance * np.sqrt(variety) * np.where(kinds == "text", 1, 1e-3)
        name = by_header if by_header.any() else np.arange(len(kinds)) == telling.argmax()
        words = np.diff(records.value_words.offsets)
        mean_words = np.array(
            [words[span].sum() / max(span.stop - span.start, 1) for span in records.value_spans]
        )
        given = name & ~_with_role(records, roles.FAMILY_NAME)
        short_given = (
            given & (by_header | (not records.is_link)) & (mean_words < _SHORT_NAME) & (len(kinds) > 1)
        )
        birth = (kinds == "date") & _with_role(records, roles.BIRTH_DATE)
        is_event = (kinds == "date") & ~birth
        # A field in which the likely matches agree no more than any rows do is no reason against a match.
        helps = (importance > _LEAST_IMPORTANCE) | (matches < _TELLING_MATCHES)
        has_payments = bool(is_event.any() and (kinds == "amount").any())
        variant = _with_role(records, roles.VARIANT) | _holds_variants(records)
        variant |= _with_role(records, roles.DOCUMENT) & (not records.is_link)
        return cls(
            name,
            given,
            short_given,
            other=((kinds == "text") | (kinds == "phone")) & ~name & helps,
            birth=birth,
            event=is_event & (helps | has_payments),
            personal=_with_role(records, roles.PERSONAL_ID),
            phone=kinds == "phone",
            variant=variant & (kinds == "text") & ~by_header,
            has_payments=has_payments,
            words_in_name=float(mean_words[name].sum()),
        )
