"""`aggregate` on a Dask cluster. Importing anything below needs the `distributed` extra.

Rows are dealt out by item into shards of about a million annotations, which stay on the workers.
Each round of EM sends them the parameters and adds up their sums in a fixed order. Every step is a
pure task, so Dask can rebuild a dead worker's shards from the input. A Dask DataFrame must
therefore give the same rows each time that it is computed.
"""
