"""The report on one class per item, and its plots."""
