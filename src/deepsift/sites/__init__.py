"""What a site shows: its state, its contact points, and how it has changed."""
