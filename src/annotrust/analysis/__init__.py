"""What can be said about annotations and results: agreement, audits, scores and advice."""
