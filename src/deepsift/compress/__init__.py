"""Code lengths, and what they tell: class, language, likeness of authors, groups."""
