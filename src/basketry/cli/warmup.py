"""`basketry warmup`."""

from basketry.cli.messages import say


def warmup() -> None:
    """Compile everything for this CPU now, as when building a container image."""
    from basketry.engine.caching import cache_folders
    from basketry.example.warming import RARE_PRODUCTS, warm_up

    for step, rare_products in enumerate(RARE_PRODUCTS, 1):
        n_jobs = len(list(warm_up(rare_products)))
        say(f"Round {step} of {len(RARE_PRODUCTS)}: ran {n_jobs} jobs.", reword=False)
    used = (str(folder) for folder in cache_folders() if any(folder.glob("*.kernel")))
    say(f"The compiled code is in {' and '.join(used) or 'no folder'}.", reword=False)
