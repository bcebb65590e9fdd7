"""Boxes in plain tables, in the exports of tools, and in the files of detection data sets."""
