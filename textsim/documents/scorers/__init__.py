"""How documents are scored: one module for each kind of measure."""
