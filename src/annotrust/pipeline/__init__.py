"""From files to a result and back to files, in the same steps for every kind of answer."""
