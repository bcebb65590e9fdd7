"""Threaded kernels over shards of items, and the one EM loop."""
