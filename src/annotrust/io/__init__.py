"""Files and frames to `Annotations`, and tables back to files."""
