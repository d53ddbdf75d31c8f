"""What people know about words: which weigh little, which tell siblings apart, which mean the same."""

from functools import cache

# The bits of a word's kind, as in _kernels/linkage/alignment.pxd. From NUMBER on they are kinds of marker:
# two cells clash if each keeps an unexplained marker of the same kind.
HAS_DIGIT, WEAK, COMMON, NUMBER, LETTER = (1 << bit for bit in range(5))
SIZE, COLOUR, SIDE, PERSON, EDITION, STREET = (1 << bit for bit in range(5, 11))

UNITS = "mg mcg g kg ml cl l oz lb lbs mm cm km ft kb mb gb tb hz mhz ghz mah kw iu".split()  # noqa: SIM905

# These are not words of their own, so they are cut out.
UNSPACED_LEGAL_FORMS = (
    *("股份有限公司", "有限责任公司", "有限責任公司", "有限公司"),
    *("株式会社", "有限会社", "合同会社", "(株)", "（株）", "㈱", "주식회사", "(주)", "㈜"),
    *("บริษัท", "จำกัด"),
)

_MARKERS = {
    NUMBER: "一 二 三 四 五 六 七 八 九 十",
    SIZE: "xxs xs s m l xl xxl xxxl small medium large",
    COLOUR: "black white red green blue yellow orange purple pink brown gray silver gold"
    " navy beige teal olive",
    SIDE: "north south east west northern southern eastern western left right upper lower front rear"
    " under over",
    PERSON: "jr sr mr mrs men women mens womens male female boys girls",
    EDITION: "plus pro max mini ultra lite zero diet",
    STREET: "st rd ave blvd ln",
}
_WEAK = """
the and of for with an in on at by to de del la le les el der die das und et du des di van von
mr mrs ms miss dr prof sir st rd ave blvd ln
"""
# Each of a group means the same as its first.
_EQUIVALENTS = """
ltd limited, inc incorporated, corp corporation, co company, pvt private, ag aktiengesellschaft,
st street saint, rd road, ave avenue av, blvd boulevard, ln lane, apt apartment, ste suite, mt mount,
jr junior jnr, sr senior snr, dr doctor drive, gray grey,
1st first, 2nd second, 3rd third, 4th fourth, 5th fifth, 6th sixth, 7th seventh, 8th eighth, 9th ninth,
1 one, 2 two, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten
"""
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


@cache
def meanings() -> dict[str, str]:
    groups = [group.split() for group in _EQUIVALENTS.split(",")]
    roman = {"x" * (number // 10) + _ROMAN_UNITS[number % 10]: str(number) for number in range(1, 40)}
    return roman | {word: group[0] for group in groups for word in group[1:]}


@cache
def kinds() -> dict[str, int]:
    found = dict.fromkeys(_WEAK.split(), WEAK)
    for kind, words in _MARKERS.items():
        for word in words.split():
            found[word] = found.get(word, 0) | kind
    for word, meaning in meanings().items():
        found[word] = found.get(word, 0) | (NUMBER if meaning[0].isdigit() else found.get(meaning, 0))
    return found


@cache
def legal_forms() -> frozenset[str]:
    """The words of companies' legal forms, from cleanco's lists."""
    from cleanco import countrysources, typesources

    from textsim.linkage.fields.words import clean_texts

    forms = clean_texts([form for _, form in typesources() + countrysources()])
    words = {word for form in forms for word in form.split() if len(word) > 1}
    return frozenset(
        words | {word for word, meaning in meanings().items() if meaning in words} | {"зао", "ао"}
    )


@cache
def known_words() -> frozenset[str]:
    return legal_forms().union(kinds(), meanings().values())
