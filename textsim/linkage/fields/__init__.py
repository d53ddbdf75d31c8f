"""From the columns of tables to fields: cleaned values that can be compared.

`choice` runs these steps:

    source, cells      read a column of any type
    helpful, pairing   decide which columns are compared, and which face each other
    field              cleans those together: by `formats` (dates, amounts, phone numbers), or by `words`
    characters         folds case and accents first
    synonyms           applies the user's own equivalents
    lexicon, roles     what is known of particular words, and from a column's name
"""
