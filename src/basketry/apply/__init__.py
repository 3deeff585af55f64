"""Uses of mined patterns: a package for each, beside the modules that several share."""
