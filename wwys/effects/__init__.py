"""What each context did: to the two traits, and to each phrase."""
