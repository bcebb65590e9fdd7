"""Where to spend the next answers: the caller's terms, and a plan that suits any kind."""
