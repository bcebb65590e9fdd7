"""The review page, and the editor that each kind of answer plugs into it."""
