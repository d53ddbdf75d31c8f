"""What strings and documents share: normalisation, the tokenizer and sentences."""
