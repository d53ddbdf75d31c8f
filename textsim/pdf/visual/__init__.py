"""Matches pages by how they look, without reading them. Nothing here takes part in the proof of identity.

In the order they run: `ink` prepares a page's picture, `fingerprint` describes it, `peak_index` finds
the few pages that look roughly like it,
`templates` tells apart the filled-in copies of one form, `alignment` lays one picture over another,
and `difference` finds the marks that only one of them has. `tones` does for photographs what those do
for print. `candidates` runs the first steps over a bundle, and `comparison` the last two on a pair.
"""
