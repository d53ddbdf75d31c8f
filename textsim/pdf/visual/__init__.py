"""Matches pages by how they look, without reading them. Nothing here takes part in the proof of identity.

`candidates` searches a bundle: `ink` prepares each page's picture, `fingerprint` describes it, `peak_index`
finds the few pages that look roughly like it, and `templates` tells apart the filled-in copies of one form.
`comparison` then takes one pair: `alignment` lays one picture over the other, and `difference` finds the
marks that only one has. `tones` describes and aligns photographs, which may have no fine detail.
"""
