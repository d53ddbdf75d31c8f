"""A module for each document format."""
