"""Tables that people made themselves, in any reading."""
