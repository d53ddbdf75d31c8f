"""Plumbing that knows nothing of text: checks, threads, processes, files and optional imports."""
