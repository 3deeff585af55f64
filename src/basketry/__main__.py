"""`python -m basketry`."""

from basketry.cli import main

main()
