"""From the columns of tables to fields: cleaned values that can be compared.

choice    which columns are compared, and which must be equal
cells     reads a column of any type
pairing   which of two tables' columns face each other
field     cleans those together: as dates, amounts or phone numbers (`formats`), or as text (`words`),
          once `characters` has folded case and accents
synonyms  the user's own equivalents
lexicon   what is known of particular words
roles     what is known from a column's name
"""
