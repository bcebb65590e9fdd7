"""What the kinds that mark places in an item share: spans and boxes."""
