from deepsift.topic.keywords import TopicKeyword
from deepsift.topic.questions import Asked, plan


def found(word, weight=0.6, state="proposed"):
    return TopicKeyword(word, state, "co-occurrence", "replica", weight)


def queries(library, asked=None, run=1):
    return [question.query for question in plan(library, asked or {}, run)]


def test_own_words_come_first_and_everyday_words_keep_their_parent():
    library = [found("bezel", 0.7), found("price"), TopicKeyword("replica"), TopicKeyword("clone")]
    assert queries(library) == ["replica clone", "replica", "clone", "bezel", "price replica"]


def test_rejected_and_faded_words_are_never_asked():
    assert queries([found("bezel", state="rejected"), found("dial", 0.1)]) == []


def test_a_word_whose_results_drift_is_dropped():
    assert queries([found("bezel")], {"bezel": Asked(1, pages=1, promise=0.05)}) == []
    assert queries([found("bezel")], {"bezel": Asked(1, pages=1, promise=0.8)}) == ["bezel"]


def test_a_new_run_asks_the_own_words_again():
    done = Asked(1, pages=3, more=False, expanded=True)
    library, asked = [TopicKeyword("replica"), found("bezel")], {"replica": done, "bezel": done}
    assert queries(library, asked, run=1) == []
    assert queries(library, asked, run=2) == ["replica"]
