"""Deletes pages, and rewrites the PDF around them."""
