"""Free text, such as transcriptions and short answers."""
