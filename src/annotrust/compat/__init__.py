"""Other libraries' interfaces, on our methods."""
