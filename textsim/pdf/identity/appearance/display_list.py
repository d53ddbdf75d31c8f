"""A page as the list of its marks, in the order of painting and in the page's own coordinates."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import chain, groupby

from textsim.pdf.identity.appearance.fonts import Font
from textsim.pdf.identity.appearance.graphics_state import Clip, State
from textsim.pdf.identity.appearance.pictures import Picture
from textsim.pdf.identity.structure import fingerprint

TOLERANCE = 0.0005
"""How far two coordinates may differ, in points. Single precision errs by a tenth of this on a large page."""


class DisplayList:
    """Marks count even where they are invisible, covered or off the page."""

    def __init__(self) -> None:
        self.coordinates = array("d")
        self.pictures: list[Picture] = []
        self.text: list[tuple[Font, Sequence[int]]] = []
        self.count = 0  # of the marks so far, of which each glyph is one
        self.marked_content: list[object] = []  # where each sequence starts and ends
        self._groups: list[tuple[int, int, bytes]] = []  # first mark, end, digest
        self._styles: list[object] = []  # each with the number of the first mark that has it
        self._style: object = None
        self._clips: tuple[Clip, ...] = ()

    def add(self, state: State, style: object, coordinates: Iterable[float], count: int = 1) -> None:
        """Add marks whose every property but their place, glyphs and samples is in `style` or `state`."""
        if state.clips != self._clips:
            pairs = zip(state.clips, self._clips, strict=False)
            shared = next((at for at, (new, old) in enumerate(pairs) if new != old), None)
            shared = min(len(state.clips), len(self._clips)) if shared is None else shared
            self._styles.append((self.count, "clip", shared, [clip.shape for clip in state.clips[shared:]]))
            self.coordinates.extend(chain.from_iterable(clip.points for clip in state.clips[shared:]))
            self._clips = state.clips
        if (style := (style, state.compositing())) != self._style:
            self._styles.append((self.count, style))
            self._style = style
        self.coordinates.extend(coordinates)
        self.count += count

    def add_group(self, first: int, digest: bytes) -> None:
        """A form that wraps a whole page often repeats the page's group, to no effect."""
        if self._groups[-1:] != [group := (first, self.count, digest)]:
            self._groups.append(group)

    def outline(self) -> bytes:
        """A digest of all but the coordinates, the glyphs and the samples."""
        return fingerprint((self._styles, self.count, self._groups))

    def codes(self) -> bytes:
        """A digest of the text as it is stored. If that is equal, so are the glyphs."""
        runs = groupby(self.text, lambda run: run[0].identity)
        return fingerprint([(font, [code for _, codes in run for code in codes]) for font, run in runs])

    def glyphs(self) -> bytes:
        used: defaultdict[Font, list[int]] = defaultdict(list)
        for font, codes in self.text:
            used[font] += codes
        for font, codes in used.items():
            font.glyphs(codes)  # in one specimen
        return sha256(b"".join(chain.from_iterable(font.glyphs(codes) for font, codes in self.text))).digest()
