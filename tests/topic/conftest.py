import random

import pytest

SCAM = "bezel sapphire automatic movement luxury clone factory bracelet dial discreet".split()
OTHER = "soup garlic simmer onion butter skillet parsley broth noodle pepper".split()


@pytest.fixture
def texts():
    """Twelve scam pages that have the keyword, four that lack it, and twelve recipes."""
    dice = random.Random(0)

    def prose(words):
        return " ".join(f"the {word} and" for word in dice.sample(words, 7))

    scams = [f"replica watch {prose(SCAM)} replica watches" for _ in range(12)]
    return scams + [prose(SCAM) for _ in range(4)] + [prose(OTHER) for _ in range(12)]
