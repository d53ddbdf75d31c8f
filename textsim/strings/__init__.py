"""Edit distances between strings: two at a time, by column, as a matrix, or through an index."""
