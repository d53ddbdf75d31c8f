"""Copies of a page that differ from it in one operator or one key."""

from decimal import Decimal

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream, String

SWAPS = [
    "f f* S B n s b",
    "W W*",
    "g G",
    "rg RG",
    "k K",
    "Td TD",
    "Tc Tw Ts TL Tz",
    "Tj '",
    "v y",
    "m l",
    "J j",
    "w M i",
]
INSERTIONS = [
    *(
        b"0.01 w",
        b"1 J",
        b"1 j",
        b"1.1 M",
        b"[9 0.01] 0 d",
        b"/Perceptual ri",
        b"50 i",
        b"0.002 g",
        b"0.002 G",
    ),
    *(b"0 0 0 1 k", b"0 0 0 rg", b"1 0 0 1 0.003 0 cm", b"2 Tr", b"3 Tr", b"7 Tr", b"0.003 Tc", b"0.003 Ts"),
    *(
        b"99.99 Tz",
        b"q",
        b"Q",
        b"h",
        b"W",
        b"0 0 0.1 0.1 re f",
        b"0 0 9999 600 re W n",
        b"/Span <</Alt (a)>> BDC EMC",
    ),
]
NEW_ENTRIES = b"""<<
    /OP true /op true /OPM 1 /K true /I true /SA true /AIS true /TK false /BM /Darken /ca 0.999 /CA 0.999
    /LW 0.01 /Interpolate true /Intent /Perceptual /Decode [0 0.999] /Mask [0 0] /Matte [0] /UserUnit 2
    /Rotate 180 /TR /Odd /Alt (a) /AF [<< /F (a.csv) >>] /OC << /Type /OCMD >> /OPI << >> /Alternates [<< >>]
    /Group << /S /Transparency /K true >> /Matrix [1 0 0 1 0.003 0] /DW 999 /Encoding /MacExpertEncoding
>>"""
# These lead away from the page, or a file that has them wrong is refused as a whole.
_LEFT_ALONE = {"/Parent", "/P", "/Dest", "/D", "/Kids", "/Length", "/Contents", "/MediaBox"}


def changed(value, rng):
    """Another value of the same type, most often a close one."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | Decimal):
        return value + rng.choice([1, -1, Decimal("0.004"), Decimal("-0.05")])
    if isinstance(value, String):
        data = bytearray(bytes(value) or b"a")
        data[rng.randrange(len(data))] ^= 1
        return String(bytes(data))
    if isinstance(value, Array) and len(value):
        members, at = list(value), rng.randrange(len(value))
        members[at] = changed(members[at], rng)
        return Array(members)
    return Name.Odd


def with_one_operator_changed(content, rng):
    """The new content, and what was done."""
    parsed = pikepdf.parse_content_stream(content)
    steps = [pikepdf.unparse_content_stream([each]) for each in parsed]
    if not steps:
        return b"0 0 9 9 re f", "filled"
    # Each kind of operator is as likely as any other.
    operator = rng.choice(sorted({str(each.operator) for each in parsed}))
    at = rng.choice([at for at, each in enumerate(parsed) if str(each.operator) == operator])
    operands, old, how = list(parsed[at].operands), steps[at], rng.random()
    others = [
        other for swap in map(str.split, SWAPS) if operator in swap for other in swap if other != operator
    ]
    if how < 0.45 and operands and operator != "INLINE IMAGE":
        steps[at] = pikepdf.unparse_content_stream(
            [(list(changed(Array(operands), rng)), parsed[at].operator)]
        )
    elif how < 0.6 and others:
        steps[at] = pikepdf.unparse_content_stream([(operands, pikepdf.Operator(rng.choice(others)))])
    elif how < 0.75:
        steps[at] = b""
    else:
        steps[at] = rng.choice(INSERTIONS) + b" " + old
    return b"\n".join(steps), f"{old[:60]} to {steps[at][:80]}"


def shallow_copy(pdf, node):
    if isinstance(node, Stream):
        copy = pdf.make_stream(node.read_raw_bytes())
        for key in node.keys() - {"/Length"}:
            copy[key] = node[key]
        return copy
    copy = Array(list(node)) if isinstance(node, Array) else Dictionary(dict(node.items()))
    return pdf.make_indirect(copy) if node.is_indirect else copy


def with_one_key_changed(pdf, node, rng):
    """A copy of `node` with a change somewhere below it, and what was done. All else is shared."""
    copy = shallow_copy(pdf, node)
    keys = list(range(len(node))) if isinstance(node, Array) else sorted(node.keys() - _LEFT_ALONE)
    inner = [key for key in keys if isinstance(node[key], Dictionary | Stream) or _holds_objects(node[key])]
    if inner and rng.random() < 0.8:
        key = rng.choice(inner)
        copy[key], done = with_one_key_changed(pdf, node[key], rng)
        return copy, f"{key} {done}"
    how = rng.random()
    if isinstance(node, Stream) and how < 0.4:
        if "/BBox" in node:
            content, done = with_one_operator_changed(node, rng)
            copy.write(content)
            return copy, done
        try:
            data, packing = node.read_bytes(), {}
        except pikepdf.PdfError:
            data, packing = (
                node.read_raw_bytes(),
                {"filter": node.Filter, "decode_parms": node.get("/DecodeParms")},
            )
        copy.write(bytes(changed(String(data), rng)), **packing)
        return copy, "a byte"
    if not isinstance(node, Array) and (how > 0.7 or not keys):
        key, value = rng.choice(sorted(pikepdf.Object.parse(NEW_ENTRIES).items()))
        copy[key] = value
        return copy, f"{key} added"
    key = rng.choice(keys)
    if how > 0.55:
        del copy[key]
        return copy, f"{key} removed"
    copy[key] = changed(node[key], rng)
    return copy, f"{key} changed"


def _holds_objects(value):
    return isinstance(value, Array) and any(isinstance(each, Dictionary | Stream | Array) for each in value)


def mutant(pdf, page, rng):
    """A new page object, which is not yet in the page tree, and what was done."""
    if rng.random() < 0.5:
        return with_one_key_changed(pdf, page, rng)
    copy = shallow_copy(pdf, page)
    content, done = with_one_operator_changed(page, rng)
    copy.Contents = pdf.make_stream(content)
    return copy, done
