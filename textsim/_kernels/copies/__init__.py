"""The loops that find copied passages by seed and extend. `textsim.copies` prepares their arrays.

Files, in the order in which a text meets them:

    stems   hashes each word's first letters, through a table that undoes case, accents and look-alikes
    seeds   hashes each three of four neighbouring terms, whatever their order
    extend  grows the seeds that two texts share into passages
    copies  the entry points, and the vote by which a pair of texts becomes a candidate

Terms:

    term      the hash of a word's stem; stop words have none
    seed      three terms. Its shape says which of the four: 0 for the first three, 1 without the third,
              and 2 without the second
    place     where a seed stands: 4 * its first term's position + its shape
    hit       a seed's place in the left text and in the right, in the two halves of 64 bits
    diagonal  a hit's position on the left less that on the right

Papers:

    Sanchez-Perez, Sidorov and Gelbukh (2014), A winning approach to text alignment for text reuse detection
"""
