"""The audit of those who give one class per item. It is sums over shards: see `auditor.py`."""
