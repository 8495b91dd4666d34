"""Statistics that know nothing of specs: tests, tail areas, intervals and corrections."""
