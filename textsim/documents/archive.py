"""A corpus that knows where its documents came from, so that it can grow and be replaced without loss."""

import warnings
from itertools import count

from textsim.documents import serialization
from textsim.documents.collect import DocumentSet
from textsim.documents.corpus import Corpus
from textsim.documents.ids import Id
from textsim.documents.origins import Origin, record_origins, saved_origins
from textsim.errors import AnyPath, UsageError


class Archive:
    """A corpus, and the origins of its documents in their order."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.origins = saved_origins(corpus)

    @staticmethod
    def documents_in(path: AnyPath) -> "Archive":
        """A saved corpus for its documents alone, so its model and its stemmer's version do not matter."""
        with warnings.catch_warnings(action="ignore"):
            saved = serialization.read(path, ())
        return Archive(Corpus._from_saved(saved._replace(measure="cosine")))

    def add(self, documents: DocumentSet, progress: bool = False) -> list[Id]:
        """Add those that are not there yet. Nothing is replaced: returns the ids that had to be numbered."""
        ids, contents, origins, renamed = documents.ids, documents.contents, documents.origins, []
        if self.origins:
            names = self.names_for(documents)
            ids = list(names.values())
            contents, origins = [contents[row] for row in names], [origins[row] for row in names]
            wished = documents.full_ids()
            renamed = [id for row, id in names.items() if id != wished[row]]
        self.corpus.add_many(contents, ids, progress=progress)
        self.origins += origins
        return renamed

    def documents_with(self, others: DocumentSet) -> DocumentSet:
        """The documents of a corpus that keeps its texts, and then those `others` that it lacks."""
        ids, names = list(self.corpus.ids), self.names_for(others)
        documents = DocumentSet(ids, [self.corpus.text(id) for id in ids], list(self.origins))
        documents.extend(
            names.values(), (others.contents[row] for row in names), (others.origins[row] for row in names)
        )
        return documents

    def names_for(self, documents: DocumentSet) -> dict[int, Id]:
        """By position, a free id for each document that is not there yet: "a.txt", or else "a.txt (2)"."""
        held, ids = set(self.origins), documents.full_ids()
        places = dict(zip(self.corpus.ids, (place for _, place in self.origins), strict=True))
        taken = {*places, *ids}
        names = {}
        for row, (id, origin) in enumerate(zip(ids, documents.origins, strict=True)):
            if origin in held:
                continue
            if id in places and places[id] is None:
                raise UsageError(
                    f"the corpus already has a document named {id}, and does not record where that came "
                    "from; rename this one or leave it out"
                )
            numbered = (f"{id} ({copy})" for copy in count(2))
            names[row] = next(name for name in numbered if name not in taken) if id in places else id
        return names

    def lacking(self, other: "Archive", added: list[Origin]) -> list[Id]:
        """The documents of `other` that are not here or among `added`, be they moved or changed.

        If most have changed, they are rather new documents under old names, as in a table's next export.
        """
        digests = {digest for digest, _ in self.origins + added} - {None}
        places = {place for _, place in self.origins + added} - {None}
        held = zip(other.corpus.ids, other.origins, strict=True)
        gone = {id: place for id, (digest, place) in held if digest not in digests}
        is_edit = len(gone) <= max(1, len(other.origins) // 2)
        return [id for id, place in gone.items() if not (is_edit and place in places)]

    def save(self, path: AnyPath) -> None:
        record_origins(self.corpus, self.origins)
        self.corpus.save(path)
