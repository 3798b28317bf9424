"""Looking after studies: the person's library, archives and visitors' studies."""
