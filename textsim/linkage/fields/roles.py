"""What a column's name says about it. A name that says nothing leaves the data to speak alone."""

import re
from collections.abc import Iterable
from typing import Any

from textsim.linkage.fields.characters import plain_lines

_FAMILY = "last|sur|family|nach|apellidos?|cognome"
# The header as a whole, so that "file name" and "company id" are no names.
NAME = re.compile(
    rf"(?: ?(?:{_FAMILY}|first|given|fore|vor|full|names?|title|prenom|nom|nome|nombre|firma"
    r"|company|business|organi[sz]ation|customer|client|supplier|vendor|payee|product|item))+"
)
FAMILY_NAME = re.compile(rf"\b(?:{_FAMILY})(?:name)?\b")
BIRTH_DATE = re.compile(r"birth|\bborn\b|\bdob\b|geburt|naissance|nacimiento")
PERSONAL_ID = re.compile(r"\be ?mail|\bssn\b|passport|\b(?:customer|patient|employee|member|student|user) id")
VARIANT = re.compile(
    r"\b(?:colou?r|farbe|couleur|size|grosse|taille|variant|strength|dose|dosage|flavou?r)\b"
)
DOCUMENT = re.compile(r"^(?:invoice|order|transaction|receipt|ticket)(?: (?:no|nr|num|number))?$")
PHONE = re.compile(r"phone|\btel|mobil|\bfax|\bcell")
MONEY = re.compile(r"price|amount|total|cost|salary|balance")
# These tell of the row, not of the thing.
BOOKKEEPING = re.compile(
    r"^(?:(?:date|last) )?(?:created|updated|modified|imported)\b"
    r"|^(?:status|source|notes|comments?|remarks?)$"
)
NUMBER = re.compile(r"^(?:(?:record|line|serial|customer) )?(?:no|nr|num|number)$")
ROW_ID = re.compile(r"\b(?:id|uuid|guid|index|idx|row|rowid|unnamed)\b|^(?:key)?$")


def header(name: Any) -> str:
    """The words of a column's name, whether in snake_case or in camelCase."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", plain_lines([spaced])))


def has_role(role: re.Pattern[str], headers: Iterable[str]) -> bool:
    return any(map(role.fullmatch if role is NAME else role.search, headers))
