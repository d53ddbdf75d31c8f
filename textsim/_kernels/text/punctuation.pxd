"""The part of `ignore="punctuation"` that depends on a mark's neighbours, in place on a row of UTF-8.

The marks that reach it are ASCII: # ' , - . / and the colon. `textsim._fallback.normalize` states the rules.
"""

from libc.stdint cimport uint8_t

from .utf8 cimport decode

cdef extern from "Python.h":
    # These only read constant tables, so they need no GIL.
    bint Py_UNICODE_ISALNUM(Py_UCS4 point) noexcept nogil
    bint Py_UNICODE_ISDECIMAL(Py_UCS4 point) noexcept nogil

cdef enum:
    PHONE_DIGITS = 9  # the fewest

cdef enum Kind:
    GAP  # a space, a symbol, or either end of the row
    MARK
    LETTER
    DIGIT


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline bint is_mark(uint8_t byte) noexcept nogil:
    return byte in b"#',-./:"


cdef inline bint is_alphanumeric(Kind kind) noexcept nogil:
    return kind == LETTER or kind == DIGIT


cdef inline Kind read_kind(const uint8_t* data, Py_ssize_t size, Py_ssize_t* at) noexcept nogil:
    """The kind of the character at `at`, which moves past it."""
    if at[0] >= size:
        return GAP
    cdef uint8_t byte = data[at[0]]
    cdef Py_UCS4 point
    if byte >= 0x80:
        point = decode(data, size, at)
        return DIGIT if Py_UNICODE_ISDECIMAL(point) else LETTER if Py_UNICODE_ISALNUM(point) else GAP
    at[0] += 1
    if <uint8_t>((byte | 0x20) - c"a") < 26:
        return LETTER
    return DIGIT if is_digit(byte) else MARK if is_mark(byte) else GAP


cdef inline Py_ssize_t count_digits(const uint8_t* data, Py_ssize_t size, Py_ssize_t start) noexcept nogil:
    cdef Py_ssize_t at = start
    while at < size and is_digit(data[at]):
        at += 1
    return at - start


cdef inline Py_ssize_t end_of_groups(const uint8_t* data, Py_ssize_t size, Py_ssize_t at) noexcept nogil:
    cdef Py_ssize_t following, digits = count_digits(data, size, at)
    if (
        digits == 3 and count_digits(data, size, at + 4) == 3 and count_digits(data, size, at + 8) == 4
        and data[at + 3] == data[at + 7] == c"."
    ):
        return at + 12
    at += digits
    while at < size and data[at] in b" -/":
        following = at + 1
        while following < size and data[at] == data[following] == c" ":
            following += 1
        digits = count_digits(data, size, following)
        if digits < 2:
            break
        at = following + digits
    return at


cdef inline Py_ssize_t join_phone_numbers(uint8_t* data, Py_ssize_t size) noexcept nogil:
    """Return the new size."""
    cdef Py_ssize_t i, stop, digits, at = 0, used = 0
    while at < size:
        if not is_digit(data[at]):
            stop = at + 1
        elif used > 1 and data[used - 1] in b".,:" and is_digit(data[used - 2]):
            stop = at + count_digits(data, size, at)  # the end of a decimal or a time starts no phone number
        else:
            stop = end_of_groups(data, size, at)
        digits = 0
        for i in range(at, stop):
            digits += is_digit(data[i])
        for i in range(at, stop):
            data[used] = data[i]
            used += digits < PHONE_DIGITS or is_digit(data[i])
        at = stop
    return used


cdef inline uint8_t resolve_mark(
    const uint8_t* data, Py_ssize_t size, Py_ssize_t at, Kind before, Kind two_before
) noexcept nogil:
    """What the mark at `at` becomes, or 0 for nothing. Only the bytes from `at` on are read."""
    cdef uint8_t mark = data[at]
    cdef Py_ssize_t ahead = at + 1
    cdef Kind after = read_kind(data, size, &ahead)
    cdef Kind two_after = read_kind(data, size, &ahead)
    if before == DIGIT and after == DIGIT:
        if mark in b",'" and count_digits(data, size, at + 1) == 3:
            return 0
        return c"." if mark in b".," else c"-"
    if mark in b"-'" and is_alphanumeric(before) and is_alphanumeric(after):
        return 0
    if mark == c"." and before == LETTER and after == LETTER:
        return c" " if is_alphanumeric(two_before) or is_alphanumeric(two_after) else 0
    if mark in b"-." and after == DIGIT and not is_alphanumeric(before):
        return mark if before == GAP or two_before == GAP else c" "
    if mark == c"-" and before == GAP and two_after == DIGIT and data[at + 1] == c".":
        return mark
    return mark if mark == c"#" and before == LETTER and not is_alphanumeric(after) else c" "


cdef inline Py_ssize_t resolve_marks(uint8_t* data, Py_ssize_t size, bint splits) noexcept nogil:
    """Return the new size. With `splits`, no space is put first or after another."""
    cdef Py_ssize_t i, start, at = 0, used = 0
    cdef Kind kind, before = GAP, two_before = GAP
    cdef uint8_t byte
    while at < size:
        start = at
        kind = read_kind(data, size, &at)
        byte = resolve_mark(data, size, start, before, two_before) if kind == MARK else data[start]
        before, two_before = kind, before
        if (kind == MARK and not byte) or (splits and byte == c" " and (not used or data[used - 1] == c" ")):
            continue
        data[start] = byte
        for i in range(start, at):
            data[used] = data[i]
            used += 1
    return used


cdef inline Py_ssize_t resolve_punctuation(uint8_t* data, Py_ssize_t size, bint splits) noexcept nogil:
    """Return the new size."""
    cdef Py_ssize_t i, marks = 0, digits = 0
    for i in range(size):
        marks += is_mark(data[i])
        digits += is_digit(data[i])
    if digits >= PHONE_DIGITS:
        size = join_phone_numbers(data, size)
    return resolve_marks(data, size, splits) if marks else size
