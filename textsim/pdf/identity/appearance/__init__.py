"""The appearance proof, for copies that another program wrote out anew.

`interpreter` turns a page into a `display_list`, or gives up at the first construct that is not on its list.
Two pages are the same if their display lists are, and if pdfium, as a second opinion, draws the same pixels.
"""
