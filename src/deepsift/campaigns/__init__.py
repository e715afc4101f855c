"""Contact points, and the grouping of sites into campaigns."""
