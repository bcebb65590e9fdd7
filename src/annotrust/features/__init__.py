"""Texts and numbers to vectors."""
