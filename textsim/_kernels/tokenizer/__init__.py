"""Turns a column of texts into rows of term numbers.

Deciding what a word is takes Unicode tables, normalisation, stop words and perhaps a stemmer, which is too
slow to do for every word of a corpus. But words repeat. So a vector pass first cuts the text wherever ASCII
alone shows that no word goes on, and interns the pieces. The costly rules then run once for each distinct
piece, and their results reach the texts by table look-up. spaCy's tokenizer caches in the same way.

The rules themselves are in Python: `textsim.text.fsm` builds the state machine's tables, and
`textsim.text.tokenizer` drives the steps below.

Steps and files
---------------
1. `split_chunks` gives each text as a row of chunk numbers, and the distinct chunks.
       encode_avx2.h       Turns Python's two-byte strings into UTF-8.
       pretokenize_simd.h  Classifies 64 bytes at a time into bit masks.
       pretokenize.pxd     Finds the chunks' edges in the masks.
       interner.pxd        Numbers distinct byte strings, in a hash table with linear probing.
       interner_simd.h     Hashes a batch of them, and finds those that are known.
2. `fold_lines` folds the case of the distinct chunks, and Python normalises the few that need more.
3. `StateMachine.intern_words` gives each chunk as a row of word numbers, and the distinct words.
       fsm.pxd             Runs the finite state machine over code points.
       batch.pxd           Gathers strings for the interner, which is quickest on many at once.
4. `drop_stop_words` replaces each chunk number with its word numbers, but for each document's stop words.
   It counts them too, unless their order is wanted.
       substitute.pxd      Replaces each number with a row of numbers.
       stop_lists.pxd      Chooses the document's lists, from a bit mask for each word.
5. Each thread has done that for a block of texts. A `Vocabulary` merges the blocks' words in order, so the
   numbering does not depend on the threads. It also spells out word n-grams.
       string_sort.pxd     Sorts a vocabulary.
6. Python stems and filters the distinct words, which gives the terms. `renumber_counts` adds up their counts.
`Vocabulary` is in vocabulary.pyx, and the other entry points are in tokenizer.pyx.

Terms
-----
chunk   A run of ASCII letters, digits and non-ASCII bytes, with the ASCII marks that may join or sign them.
        It holds any number of words, and no word spans two chunks.
telling A stop word that shows a text not to be English: German "der", but not "die".
word    What the state machine accepts. A term is a word that has passed the filters.
window  A run of n characters of a word: a character n-gram, or a pair in a script without spaces.
rows    Ragged rows in two arrays, as in a CSR matrix: row i is items[offsets[i]:offsets[i + 1]].

References
----------
Langdale and Lemire 2019, "Parsing gigabytes of JSON per second", for classifying bytes into masks.
"""
