"""The public functions, which join reading, methods and analysis."""
