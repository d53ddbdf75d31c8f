"""Reads the user's strings where they lie, and hands them to the other kernels without the GIL.

A `Text` is a view of one string: a pointer, a size and a kind. A `Column` is an unchanging run of texts, over
Python strings or over Arrow buffers, and copies neither. Python stores a string with 1, 2 or 4 bytes for each
code point, and Arrow as UTF-8. Edit distances need a fixed width and the tokenizer needs UTF-8, so each
converts only the texts that are not yet in its form.

Files, in the order in which a string meets them
------------------------------------------------
table_cells.pyx   Packs the cells of a file into a column, trims them, and writes columns as CSV.
column.pyx, .pxd  `Column`, from a list, an Arrow exporter or packed UTF-8.
arrow_stream.pxd  Takes over an exporter's arrays, and finds the one that holds a row.
arrow_array.pxd   Checks one Arrow array, and reads its rows.
string_view.pxd   `Text`, and its length, its code points and a UTF-8 copy.
row_batch.pxd     Walks a column's rows in order, a batch at a time.
normalize.pyx     Applies the `ignore=` rules through a table by code point, into a new column.
punctuation.pxd   Drops, keeps or blanks a mark by its neighbours, for `ignore="punctuation"`.
token_sort.pxd    Sorts a text's words, for `ignore="order"`.
transcode.pxd     Gives a text a fixed width, and two texts the same one.
utf8.pxd          The scalar UTF-8 decoder and encoder. `utf8_avx2.h` decodes 32 bytes at a time.
padded.pxd, .h    Compares and widens short texts a vector at a time; the loops are in `padded_impl.h`.

Terms
-----
kind         How a text is stored: LATIN1, UCS2 or UCS4 (the fixed widths), UTF8, or MISSING for a null.
code unit    One element of that storage. `Text.size` counts code units, and a length counts code points.
padded text  One with 32 readable bytes before it, so that a vector load may end at any of its bytes.
chunk        One array of a chunked Arrow column.

References
----------
PEP 393, "Flexible String Representation", for Python's three widths.
Apache Arrow's "C data interface" and "PyCapsule interface", which need no Arrow library.
Unicode Standard Annex #15, "Unicode Normalization Forms", for NFC.
"""
