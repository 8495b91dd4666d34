"""A real package, so that a dependency's stray `tests` folder cannot take its place."""
