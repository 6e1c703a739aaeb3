"""Posts, follows and authors, as sparse matrices. Phrase discovery and ideal points share this."""
