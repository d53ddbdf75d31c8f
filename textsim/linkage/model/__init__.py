"""The model behind `link` and `dedupe`: the probability that two rows are the same thing, without labels.

In the order in which a table meets them:

    records, vocabulary    the distinct rows and their words, as arrays
    census, hashes         how often each value and word occurs, also where the records are only a part
    vectors, candidates    each record's nearest others by TF-IDF cosine; only those are compared
    evidence               Fellegi and Sunter's weight for each field and level of agreement
    field_roles, features  what else is known of a pair
    weights                the logistic model that every table starts from
    competition, learning  two tables: a record's candidates compete, and the losers show what a near miss is
    duplicates             one table: evidence corrected for dependence between fields, and then clustering
    relatives              both: people of one household are not one person
"""
