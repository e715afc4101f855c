"""Why a page was kept or discarded, and by which path it was found."""

from deepsift.forms import echo
from deepsift.results import Explanation, KeywordHit, Step
from deepsift.sites.brand_reasons import brand_reasons
from deepsift.sites.injection import account_of, is_injected
from deepsift.store import brand, forms, pages, paths, records, subjects, topics
from deepsift.store.db.database import Transaction
from deepsift.store.topics import Topic
from deepsift.topic import model, reasons
from deepsift.topic.evidence import evidence
from deepsift.topic.judge import KEEP, Judge
from deepsift.topic.leads import Lead
from deepsift.topic.matching import Pattern
from deepsift.topic.pivots import PIVOT
from deepsift.topic.text_features import Vectorizer
from deepsift.workspace.lookup import find_page


def explain(tx: Transaction, topic: Topic, url: str) -> Explanation:
    lead, page = find_page(tx, topic, url)
    keywords = [each.word for each in subjects.keywords(tx, topic.id) if each.state == "accepted"]
    hits = reasons.keyword_hits(
        keywords, f"{page.title}\n{page.source.meta}\n{page.text}\n{page.source.pictured}"
    )
    judge, ((_, parsed),) = stored_judge(tx, topic), pages.as_parsed(tx, [page.id])
    scores = records.scores(tx, [page.id]).get(page.id, [])
    texts = records.texts(tx, [page.id]).get(page.id, [])
    judged_by = "person" if page.ruling else judge_of(tx, topic, lead, keywords)
    injected = is_injected(page.title, page.text, page.source, list(map(Pattern, keywords)))
    account = f" {account_of(page.title, page.source)}" if injected else ""
    return Explanation(
        url=page.url,
        title=page.title,
        kept=page.kept,
        score=round(page.score, 3),
        judged_by=judged_by,
        reason=reason_for(topic, page, judged_by, judge) + account,
        hits=tuple(KeywordHit(keyword=a, written=b, count=c, weak=d) for a, b, c, d in hits),
        words=_words(judge, page) if judged_by in ("model", "person") else {},
        records=tuple(text for score, text in zip(scores, texts, strict=True) if score.kept),
        path=path_to(tx, lead),
        injected=injected,
        planted=page.source.planted if injected else "",
        evidence=(*_taken(tx, lead), *evidence(parsed, keywords, judge.suspicion)),
    )


def _taken(tx: Transaction, lead: Lead) -> list[str]:
    traces = brand.traces_of(tx, [lead.site_id]).values()
    return [f"Its site {reason}." for found in traces for reason in brand_reasons(found)]


def stored_judge(tx: Transaction, topic: Topic) -> Judge:
    stored = topics.newer_model(tx, topic.id, 0)
    return model.load(stored[1]).judge if stored else Judge()


def judge_of(tx: Transaction, topic: Topic, lead: Lead, keywords: list[str]) -> str:
    has_subject = topic.settings["bank_labels"] or subjects.has_subject(tx, topic.id)
    if topic.settings["keep"] == "all" and not has_subject:
        return "none"
    if echo.answers_our_search(lead, Vectorizer(keywords)):
        return "records"
    if topic.settings["bank_labels"]:
        return "bank"
    return "count" if topic.settings["strategy"] == "paper" else "model"


def reason_for(topic: Topic, page: pages.StoredPage, judged_by: str, judge: Judge) -> str:
    if page.ruling == "excluded":
        return "Its site is excluded from the topic."
    if page.ruling == "official":
        return "Its site is the brand's own, so it is never a suspect."
    if page.ruling == "partner":
        return "Its site is a partner's, so it is never a suspect."
    if page.ruling:
        return f"A person judged it or its site {page.ruling}, which counts whatever its score."
    if page.kept and (page.score < KEEP or topic.settings["keep"] == "all"):
        return "It was crawled with --keep all, which keeps a page whatever its score."
    if judged_by == "records":
        return "It answers a search for the topic's own words, so only its records are judged."
    if judge.suspicion:
        odds = "likely" if page.score >= KEEP else "unlikely"
        return (
            f"The topic seeks pages that sell, solicit or impersonate, and this is {odds} to be "
            f"one of its own: its score {'reaches' if page.score >= KEEP else 'is below'} {KEEP}."
        )
    labels = " or ".join(topic.settings["bank_labels"])
    basis = {
        "bank": f"the bank's probability of {labels}",
        "count": "from the count of keywords alone",
    }.get(judged_by, "from its keywords, its other words and the pages linked with it or like it")
    return f"Its score, {basis}, {'reaches' if page.score >= KEEP else 'is below'} {KEEP}."


def _words(judge: Judge, page: pages.StoredPage) -> dict[str, float]:
    found = reasons.weightiest(judge, page.title, page.text)
    return {word: round(weight, 3) for word, weight in found}


def path_to(tx: Transaction, lead: Lead) -> tuple[Step, ...]:
    return tuple(_step(tx, each) for each in paths.ancestry(tx, lead))[::-1]


def _step(tx: Transaction, lead: Lead) -> Step:
    url = paths.address(tx, lead)
    if lead.via == "redirect" and lead.parent:  # its text and query are the step before's
        return Step(url=url, via=lead.via, text="", query="")
    if lead.trial is None:
        via = PIVOT if lead.discovered_by == PIVOT else lead.via
        return Step(url=url, via=via, text=lead.link_text, query=lead.query)
    sent = forms.trial(tx, lead.trial).query
    query = " ".join(filter(None, [sent.words, "=".join(sent.choice or ())]))
    return Step(url=url, via=lead.via, text="", query=query)
