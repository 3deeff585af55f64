"""Uses of mined patterns."""
