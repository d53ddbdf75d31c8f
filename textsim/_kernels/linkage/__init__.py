"""The three loops of record linkage: find a row's candidates, compare two rows, and cluster the matches.

`textsim.linkage.model` prepares the arrays and does the statistics. Scores here are whole numbers until the
last division, so every back end and any number of threads give the same ones.

Files, in the order in which a table meets them:

    neighbours    each row's most similar rows by cosine, found within a budget of postings
    alignment     pairs the words of two cells: equal, joined, misspelt or abbreviated
    comparison    turns an alignment, or the distance of two measurements, into a level of agreement
    average_link  merges groups along the strongest pairs, unless the rest of their pairs object
    linkage       the entry points

Terms:

    field    a column of one table, or the columns of two that face each other
    value    a distinct cell of a field, after cleaning; value 0 is the missing one
    feature  a dimension of a row's vector: a word, a 3-gram, or a range of amounts or dates
    block    the rows that agree in the `exact` columns; they have consecutive numbers
    level    how well two cells agree, from 1 to 9; 0 if either is missing
    marker   a word that tells siblings apart: a number, a class letter, a size, a colour

Papers:

    Fellegi and Sunter (1969), A theory for record linkage
    Hernández and Stolfo (1995), The merge/purge problem for large databases, for the sorted neighbourhood
    Cohen, Ravikumar and Fienberg (2003), A comparison of string distance metrics for name-matching tasks
"""
