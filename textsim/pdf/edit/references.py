"""Mends every reference to a removed object, wherever in the file it stands.

Bookmarks, links, named destinations, actions and article threads all point at pages. Going through all
objects, rather than through those known places, also finds what some program added of its own.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from textsim.pdf.objects import DIRECT, Reference, items, pikepdf, reference_of

# Some programs give a link's page as an index, as the standard does only for other files.
_INDEXED_DESTINATION = re.compile(rb"\[ \d+ /(XYZ|Fit)")
_DESTINATION = re.compile(rb"\[ \d+ \d+ R /(XYZ|Fit)")
_LINKS_TO_OTHER_FILES = (pikepdf.Name.GoToR, pikepdf.Name.GoToE)
# Arrays that are plain lists, and arrays of keys and values. In any other, the positions matter.
_ROW_LENGTHS = {"/Kids": 1, "/Fields": 1, "/CO": 1, "/Ref": 1, "/Threads": 1, "/Names": 2, "/Nums": 2}


def redirect_references(
    pdf: pikepdf.Pdf,
    moved: Mapping[Reference, Any],
    gone: Mapping[Reference, Any],
    replacements: Sequence[Any],
) -> None:
    """Point references to `moved` objects at their new targets, and drop those to `gone` ones.

    `gone` may name a substitute, such as the same field on a twin. A page can stand in for a tag, but only
    in a destination. `replacements` holds, for each old page index, the page that now stands for it.
    """
    remote: set[Reference] = set()

    def is_gone(value: Any) -> bool:
        return reference_of(value) in gone

    pages = {page.objgen for page in replacements}

    def substitute(value: Any) -> Any:
        other = gone[value.objgen]
        return None if reference_of(other) in pages else other

    def mend_entry(holder: Any, key: str | int, value: Any) -> None:
        reference = reference_of(value)
        if reference in moved:
            holder[key] = moved[reference]
        elif reference == DIRECT:
            mend(value)

    def mend(node: Any) -> None:
        if isinstance(node, pikepdf.Array):
            written = node.unparse(resolved=True)
            indexed = _INDEXED_DESTINATION.match(written)
            if indexed and node.objgen not in remote and int(node[0]) < len(replacements):
                node[0] = replacements[int(node[0])]
            elif _DESTINATION.match(written) and gone.get(node[0].objgen) is not None:
                node[0] = gone[node[0].objgen]
            elif b" R" in written or b"/" in written:
                for position, value in enumerate(list(node)):
                    if is_gone(value):
                        node[position] = substitute(value)
                    else:
                        mend_entry(node, position, value)
        elif isinstance(node, pikepdf.Dictionary):
            for key, value in list(node.items()):
                if is_gone(value) and substitute(value) is not None:
                    node[key] = substitute(value)
                elif is_gone(value):
                    del node[key]
                elif (
                    key == "/SD" and is_gone(tag := (items(value) or [value])[0]) and substitute(tag) is None
                ):
                    del node[key]  # it can lead only to a tag, and viewers then follow /D
                    if "/D" not in node and gone[tag.objgen] is not None:
                        node.D = [gone[tag.objgen], *items(value)[1:]]
                elif key == "/D" and node.get("/S") in _LINKS_TO_OTHER_FILES:
                    if getattr(value, "is_indirect", False):
                        remote.add(value.objgen)
                else:
                    if key in _ROW_LENGTHS and isinstance(value, pikepdf.Array):
                        if key in ("/CO", "/Ref") or (key == "/Fields" and "/S" in node):  # of an action
                            bring_in_substitutes(value)
                        shorten(value, _ROW_LENGTHS[key])
                    mend_entry(node, key, value)

    def bring_in_substitutes(members: Any) -> None:
        listed = set(map(reference_of, members))
        for position, member in enumerate(list(members)):
            if is_gone(member) and (other := substitute(member)) is not None and other.objgen not in listed:
                listed.add(other.objgen)
                members[position] = other

    def shorten(members: Any, step: int) -> None:
        """Drop the gone members of a list (step 1), or the gone values and their keys (step 2)."""
        old = list(members)
        rows = [old[start : start + step] for start in range(0, len(old), step)]
        if any(is_gone(row[-1]) for row in rows):
            members.clear()
            members.extend(member for row in rows if not is_gone(row[-1]) for member in row)

    # Dictionaries come first: they know which of their arrays are lists, and which lead to other files.
    objects = [node.stream_dict if isinstance(node, pikepdf.Stream) else node for node in pdf.objects]
    for node in objects:
        if isinstance(node, pikepdf.Dictionary):
            mend(node)
    for node in objects:
        if isinstance(node, pikepdf.Array):
            mend(node)
