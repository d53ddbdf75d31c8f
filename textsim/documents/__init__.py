"""Similar documents: tokenize, weight, compare."""
