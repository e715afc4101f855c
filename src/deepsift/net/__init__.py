"""HTTP, the address guard, robots and pacing."""
