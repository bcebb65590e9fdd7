"""The audit of annotators: its frame, and the remarks that suit any kind of answer."""
