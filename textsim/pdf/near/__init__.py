"""Finds near-duplicates: pages that are not proven identical, yet repeat an earlier one.

`stamps` knows Bates numbers, page numbers and each `fax_header`. `words` scores the text without them, and
`revisions` knows an amended document by its number. `textsim.pdf.visual` proposes candidates for the pages
that `content` shows to be pictures. `kind` decides whether one pair is similar or changed, and `matcher`
gives each page its best original.
"""
