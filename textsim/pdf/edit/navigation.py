"""Mends what counts pages or leads from one to the next: labels, the pages to print, article threads."""

from bisect import bisect, bisect_left
from typing import Any

from textsim.pdf.objects import Reference, entry, items, pikepdf, reference_of


def rebuild_labels(pdf: pikepdf.Pdf, kept_numbers: list[int]) -> None:
    """Each kept page keeps its label: i, ii, 1, 2 without ii is i, 1, 2."""
    if not isinstance(tree := pdf.Root.get("/PageLabels"), pikepdf.Dictionary):
        return
    ranges: dict[int, Any] = {0: pikepdf.Dictionary(S=pikepdf.Name.D)}
    for start, style in pikepdf.NumberTree(pdf.make_indirect(tree)).items():
        if isinstance(style, pikepdf.Dictionary):
            ranges[start] = style
    starts = sorted(ranges)
    rebuilt: list[Any] = []
    for position, number in enumerate(kept_numbers):
        index = number - 1
        if index in ranges or position == 0 or kept_numbers[position - 1] != number - 1:
            start = starts[bisect(starts, index) - 1]
            style = ranges[start].copy()
            style.St = style.get_int("/St", 1) + index - start
            rebuilt += position, style
    pdf.Root.PageLabels = pdf.make_indirect(pikepdf.Dictionary(Nums=rebuilt))


def renumber_print_range(pdf: pikepdf.Pdf, kept_numbers: list[int]) -> None:
    """The print dialog's first and last pages, in pairs, which count from 1 (ISO 32000-1, table 150)."""
    limits = items(entry(pdf.Root, "/ViewerPreferences", "/PrintPageRange"))
    if limits and all(isinstance(limit, int) for limit in limits):
        spans = [
            (bisect_left(kept_numbers, first) + 1, bisect(kept_numbers, last))
            for first, last in zip(limits[::2], limits[1::2], strict=False)
        ]
        pdf.Root.ViewerPreferences.PrintPageRange = [
            each for span in spans if span[0] <= span[1] for each in span
        ]


def remove_beads(pdf: pikepdf.Pdf, deleted: set[Reference]) -> set[Reference]:
    """Close each article's ring of beads over the `deleted` pages. Return the beads and threads that went."""
    gone = set()
    for thread in items(pdf.Root.get("/Threads")):
        beads, bead, seen = [], entry(thread, "/F"), pikepdf.ObjectSet()
        while isinstance(bead, pikepdf.Dictionary) and bead.is_indirect and seen.add(bead):
            beads.append(bead)
            bead = bead.get("/N")
        lost = {bead.objgen for bead in beads if reference_of(bead.get("/P")) in deleted}
        left = [bead for bead in beads if bead.objgen not in lost]
        if lost and left:
            thread.F, left[0].T = left[0], thread
            for bead, following in zip(left, left[1:] + left[:1], strict=True):
                bead.N, following.V = following, bead
        elif lost:
            lost.add(thread.objgen)
        gone |= lost
    return gone
