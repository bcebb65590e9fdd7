"""`aggregate` on a Dask cluster. Importing anything below needs the `distributed` extra."""
