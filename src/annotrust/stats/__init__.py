"""Statistics that know nothing of annotations: arrays in, arrays out."""
