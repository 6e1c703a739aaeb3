"""What a referee asks next: whether the model fits, the design held, and the traits are valid."""
