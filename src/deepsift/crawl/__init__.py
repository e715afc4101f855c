"""The crawl loop and its schedule."""
