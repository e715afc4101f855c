"""How a topic learns from its pages, and judges them again."""
