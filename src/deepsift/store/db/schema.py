"""The tables. Times are seconds since the epoch. A change here needs a migration."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    LargeBinary,
    MetaData,
    Table,
    desc,
    false,
)

from deepsift.store.db.columns import JSON, Id, Integer, Text

metadata = MetaData()


def _column(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _flag(name: str) -> Column[bool]:
    """Added to a table that had rows, for which the database needs a default of its own."""
    return Column(name, Boolean, nullable=False, server_default=false())


def _id() -> Column[int]:
    return Column("id", Id, primary_key=True)


def _topic(*, key: bool = False) -> Column[int]:
    return Column("topic_id", Id, ForeignKey("topics.id"), nullable=False, primary_key=key)


def _site() -> Column[int]:
    whose = ForeignKey("sites.id", ondelete="CASCADE")
    return Column("site_id", Id, whose, primary_key=True, autoincrement=False)


def _hash(name: str) -> Column[int]:
    return Column(name, Id, primary_key=True, autoincrement=False)


def _reason() -> list[Column[Any]]:
    """With `reason_detail`. Without a code, there is no reason."""
    code, status = Column("reason_code", Text), Column("reason_status", Integer)
    return [code, status, Column("at_robots", Boolean), Column("redirect_to", Text)]


topics = Table(
    "topics",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    _column("settings", JSON),
    _column("revision", BigInteger, 0),  # rises when a person decides something
    Column("study_basis", JSON),  # hashes of what the studies of all its sites rest on
    sqlite_autoincrement=True,
)

runs = Table(
    "runs",
    metadata,
    _id(),
    _topic(),
    _column("started_at", Double),
    _column("budget", BigInteger),
    _column("spent", BigInteger, 0),
    _column("engine_budget", BigInteger),
    _column("engine_spent", BigInteger, 0),
    Column("ending", Text),  # NULL until the run is finished
    _column("engine_failures", JSON, {}),
    _flag("is_triage"),
    Column("watched", BigInteger),  # of a watch's round: how many pages were there to be checked
)

keywords = Table(
    "keywords",
    metadata,
    _topic(key=True),
    Column("key", Text, primary_key=True),
    _column("word", Text),
    _column("state", Text),
    _column("source", Text),
    Column("parent", Text),
    _column("weight", Double),
    Column("w_ij", Double),
    Column("volume", BigInteger),
)

# The latest that engines were asked about each keyword and pivot.
queries = Table(
    "queries",
    metadata,
    _topic(key=True),
    Column("key", Text, primary_key=True),
    _column("run_id", Id),
    _column("pages", Integer),
    _column("more", Boolean),
    _column("promise", Double),
    _column("expanded", Boolean),
    Column("text", Text),  # these are of its searches in all runs
    _flag("is_pivot"),
    Column("kind", Text),
    Column("parent", Text),
    Column("requests", Integer, nullable=False, server_default="0"),
    Column("results", Integer, nullable=False, server_default="0"),
)

examples = Table(
    "examples",
    metadata,
    _topic(key=True),
    Column("digest", Text, primary_key=True),
    _column("text", Text),
    _column("relevant", Boolean),
    Column("title", Text),
    Column("source", JSON),
)

# Copies of the user's bank and form model, so a topic needs no file outside the workspace.
files = Table(
    "files",
    metadata,
    _topic(key=True),
    Column("kind", Text, primary_key=True),
    _column("data", LargeBinary),
)

models = Table(
    "models",
    metadata,
    _topic(key=True),
    _column("version", BigInteger),
    _column("data", LargeBinary),
)

# Every URL that a topic knows. Those in the state "queued" are its frontier.
urls = Table(
    "urls",
    metadata,
    _id(),
    _topic(),
    Column("key", BigInteger, nullable=False, unique=True),  # a hash of the topic and the URL
    _column("url", Text),
    _column("host", Text),
    _column("state", Text),
    _column("reason_detail", Text, ""),
    _column("priority", Double),
    _column("not_before", Double, 0),
    _column("attempts", Integer),
    Column("writer_id", Id),
    _column("via", Text),
    Column("parent", Id),
    _column("hops", Integer),
    _column("listed", Double),
    _column("referrers", JSON),
    _column("in_off_topic_record", Boolean),
    _column("query", Text),
    Column("trial", Id),
    _column("expected_yield", Double),
    _column("link_text", Text),
    *_reason(),
    Column("site_id", Id),
    Column("discovered_by", Text),  # the source that gave it, if no page did
    _flag("for_triage"),
    Index("urls_by_priority", "topic_id", "state", "priority", "not_before", "host"),
    Index("urls_by_site", "site_id"),
    Index("urls_by_host", "topic_id", "state", "host", "priority"),
    sqlite_autoincrement=True,
)

# One row a request, never changed.
fetches = Table(
    "fetches",
    metadata,
    _id(),
    Column("url_id", Id, ForeignKey("urls.id"), nullable=False, index=True),
    _column("run_id", Id),
    _column("fetched_at", Double),
    Column("status", Integer),
    _column("reason_detail", Text),
    _column("address", Text),
    _column("title", Text),
    _column("links", JSON),  # pairs of URL and anchor
    _column("text", Text),
    _column("main_text", Text),
    _column("conditions", JSON, []),  # headers that ask whether this response still holds
    *_reason(),
    Column("source", JSON),  # the fields of a `PageSource` that are not empty
    Column("certificate", Text),  # the SHA-256 of the server's, in hex
    Column("tls_fault", Text),
)

# What a topic thinks of a URL's latest content. Narrow, as scores change at each refit.
pages = Table(
    "pages",
    metadata,
    Column("id", Id, ForeignKey("urls.id"), primary_key=True, autoincrement=False),
    _topic(),
    Column("fetch_id", Id, ForeignKey("fetches.id"), nullable=False, index=True),
    _column("score", Double),
    _column("kept", Boolean),
    _column("authority", Double, 0),
    Column("language", Text),
    Column("template", BigInteger),
    Column("ruling", Text),  # a person's word, which decides `kept` whatever the score
    Column("sequence", BigInteger, index=True),  # the last commit that concerns the index
    Column("first_fetch", Id, default=lambda context: context.get_current_parameters()["fetch_id"]),
    Index("pages_by_fetch", "topic_id", "fetch_id"),
    Index("pages_by_first_fetch", "topic_id", "first_fetch", "kept"),
    Index("pages_by_score", "topic_id", "kept", "score", "ruling"),
)

records = Table(
    "records",
    metadata,
    _id(),
    Column("page_id", Id, ForeignKey("pages.id"), nullable=False, index=True),
    Column("fetch_id", Id, ForeignKey("fetches.id"), nullable=False, index=True),
    _column("score", Double),
    _column("kept", Boolean),
    _column("links", JSON),
    _column("fields", JSON),
    _column("text", Text),
    sqlite_autoincrement=True,
)

forms = Table(
    "forms",
    metadata,
    _id(),
    _topic(),
    _column("site", Text),
    _column("key", Text),
    _column("url", Text),
    _column("page_id", Id),
    _column("script", Text),
    _column("recognition", JSON),
    _column("form", JSON),
    Index("forms_by_site", "topic_id", "site", "key", unique=True),
)

# One row for each query through a form.
trials = Table(
    "trials",
    metadata,
    _id(),
    Column("form_id", Id, ForeignKey("forms.id"), nullable=False, index=True),
    _column("run_id", Id),
    _column("query", JSON),
    Column("page_id", Id, index=True),
    Column("answer", JSON),
    sqlite_autoincrement=True,
)

sites = Table(
    "sites",
    metadata,
    _id(),
    _topic(),
    _column("name", Text),
    _column("state", Text, "unknown"),
    Column("state_since", Double),
    Column("first_seen", Double),
    Column("last_seen", Double),
    Column("added_at", Double),
    # The sighting that set the state.
    Column("run_id", Id),
    _column("force", Integer, 0),
    _column("entry_url", Text, ""),
    _column("entry_title", Text, ""),
    Column("entry_group", Text),
    _column("reason_detail", Text, ""),
    *_reason(),
    # The rest is derived, by `site_summaries`.
    _column("is_stale", Boolean, True),
    _column("fetched", Integer, 0),
    _column("kept", Integer, 0),
    _column("score", Double, 0),
    _column("title", Text, ""),
    _column("url", Text, ""),
    _column("reasons", JSON, []),  # pairs of code and detail
    Column("group_key", Text),
    Column("verdict", Text),
    Column("label", Text),
    _column("source", Text, ""),
    _column("is_aside", Boolean, False),  # excluded, official or a partner
    Column("watched_state", Text),  # the last that a watch has told of
    _flag("has_pivots"),  # they are as current as the rest of the row
    Column("pivots_digest", BigInteger),  # of what they were read from
    Column("study_due", Double),  # when it last changed, until it is studied
    Index("sites_by_study", "topic_id", "study_due"),
    Index("sites_by_name", "topic_id", "name", unique=True),
    Index("sites_by_staleness", "topic_id", "is_stale"),
    sqlite_autoincrement=True,
)

# The history of each site's state.
site_states = Table(
    "site_states",
    metadata,
    _id(),
    _topic(),
    Column("site_id", Id, ForeignKey("sites.id", ondelete="CASCADE"), nullable=False),
    _column("run_id", Id),
    _column("state", Text),
    _column("since", Double),
    _column("reason_detail", Text),
    *_reason(),
    Index("site_states_by_site", "site_id"),
)

# What moves a site's score, besides its pages.
site_reasons = Table(
    "site_reasons",
    metadata,
    _id(),
    _topic(),
    Column("site_id", Id, ForeignKey("sites.id", ondelete="CASCADE"), nullable=False),
    _column("origin", Text),
    _column("code", Text),
    _column("detail", Text),
    _column("weight", Double),
    Index("site_reasons_by_site", "site_id"),
)

# What RDAP and DNS last said of a site.
lookups = Table(
    "lookups",
    metadata,
    Column("site_id", Id, ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
    _topic(),
    _column("registration", JSON),
    _column("hosting", JSON),
    Column("registered_at", Double),  # as in `registration`, to sort by
)

site_memory = Table(
    "site_memory",
    metadata,
    _topic(key=True),
    Column("site", Text, primary_key=True),
    _column("repeats", JSON),
    _column("templates", JSON),
)

# Where the archive holds a fetch's response and, if it was rendered, its DOM and screenshot.
captures = Table(
    "captures",
    metadata,
    Column("fetch_id", Id, ForeignKey("fetches.id"), primary_key=True, autoincrement=False),
    Column("kind", Text, primary_key=True),
    _column("file", Text),
    _column("start", BigInteger),
    _column("length", BigInteger),
    Index("captures_by_file", "file", "start"),
)

# The log of verdicts. One without a page is on the whole site.
verdicts = Table(
    "verdicts",
    metadata,
    _id(),
    _topic(),
    _column("site", Text),
    Column("page_id", Id, ForeignKey("pages.id"), index=True),
    _column("verdict", Text),
    _column("note", Text),
    _column("given_at", Double),
    Column("undone_at", Double),
    Column("author", Text),
    Column("spares_customers", Boolean),  # its site was known as a platform when it was given
    Column("label", Text),
    Column("batch", Id),  # shared by verdicts that were given together
    _flag("is_pending"),  # it was given or undone, and has not been followed up yet
    Index("verdicts_by_topic", "topic_id"),
    Index("verdicts_by_site", "topic_id", "site"),
    sqlite_autoincrement=True,
)

# What users know as captures. No crawl need have met their URLs.
snapshots = Table(
    "snapshots",
    metadata,
    _id(),
    _topic(),
    _column("site", Text),
    _column("final_site", Text),
    _column("captured_at", Double),
    _column("automatic", Boolean),
    _column("is_damaged", Boolean, False),  # the archive has lost some of its records
    _column("details", JSON),
    Index("snapshots_by_site", "topic_id", "site"),
    sqlite_autoincrement=True,
)

snapshot_records = Table(
    "snapshot_records",
    metadata,
    Column("snapshot_id", Id, ForeignKey("snapshots.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    _column("kind", Text),
    _column("url", Text),
    _column("file", Text),
    _column("start", BigInteger),
    _column("length", BigInteger),
    Index("snapshot_records_by_file", "file", "start"),
)

PLACES = captures, snapshot_records  # the tables that point into the archive

# The verdicts whose sites are still to be captured.
capture_queue = Table(
    "capture_queue",
    metadata,
    Column("id", Id, ForeignKey("verdicts.id", ondelete="CASCADE"), primary_key=True),
    _topic(),
    Column("not_before", Double, default=0),  # NULL once it is given up
    _column("attempts", Integer, 0),
    Column("problem", Text),
)

# The URLs that a watch follows.
checks = Table(
    "checks",
    metadata,
    Column("id", Id, ForeignKey("urls.id"), primary_key=True, autoincrement=False),
    _topic(),
    Column("checked_at", Double),  # when it was last queued for a recheck
    _column("pending", Boolean, False),  # that recheck has not been concluded
    _column("known", Boolean, False),  # it has been on topic, so it is never new again
    _column("down", Boolean, False),
    Index("checks_by_topic", "topic_id", "pending"),
)

# What a watch has seen: pages that are new, changed, down or back.
marks = Table(
    "marks",
    metadata,
    _id(),
    _topic(),
    Column("page_id", Id, ForeignKey("urls.id"), nullable=False, index=True),
    _column("kind", Text),
    _column("detail", Text),
    _column("seen_at", Double),
    _column("owed", Boolean, True),  # to some digest
    _column("sent_to", JSON, []),  # while it is owed, digests of the addresses that have it
    Column("site_change", Text),  # what it means for the whole site
    Index("marks_by_topic", "topic_id", "owed"),
    Index("marks_in_order", "topic_id", "id"),
    sqlite_autoincrement=True,
)

# What sites have shown, and when. A row outlasts its fetch and page, and goes with its URL.
signals = Table(
    "signals",
    metadata,
    _id(),
    _topic(),
    Column("site_id", Id, ForeignKey("sites.id", ondelete="CASCADE"), nullable=False),
    _column("kind", Text),
    _column("value", Text),
    Column("url_id", Id, ForeignKey("urls.id", ondelete="CASCADE")),
    Column("fetch_id", Id),  # of the version that showed it, which may have been pruned
    _column("source", Text),  # who found it
    _column("first_seen", Double),
    _column("last_seen", Double),
    _column("details", JSON),
    Column("key", BigInteger),  # a hash of the value, if the row speaks for the whole site
    Index("signals_by_site", "site_id", "source"),
    Index("signals_by_url", "url_id", "fetch_id"),
    Index("signals_by_value", "topic_id", "key", "site_id"),
)

# What a site shows that may lead to others. Those of honest sites have no promise, and bar the key.
pivots = Table(
    "pivots",
    metadata,
    Column("site_id", Id, ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
    Column("key", Text, primary_key=True),
    _topic(),
    _column("kind", Text),
    _column("value", Text),
    _column("text", Text),
    Column("url_id", Id, ForeignKey("urls.id", ondelete="CASCADE"), nullable=False),
    _column("promise", Double),
    Index("pivots_by_key", "topic_id", "key"),
    Index("pivots_by_url", "url_id"),
)

# Signals and contact points that tie nothing, by a person's word.
dismissals = Table(
    "dismissals",
    metadata,
    _topic(key=True),
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    _column("dismissed_at", Double),
)

campaigns = Table(
    "campaigns",
    metadata,
    _id(),
    _topic(),
    _column("sites", JSON),  # as last grouped, by which a new grouping inherits the id
    Column("merged_into", Id),
    sqlite_autoincrement=True,
)

# What is derived by `store.studies`. A column that is named after its row holds it as JSON.
site_profiles = Table(
    "site_profiles",
    metadata,
    _site(),
    _topic(),
    _column("is_grouped", Boolean, False),
    _column("lacks_copies", Boolean, False),
    Column("signals_digest", BigInteger),
    Column("profile", Text),  # if it has kept pages
    Index("site_profiles_by_grouping", "topic_id", "is_grouped"),
    Index("site_profiles_by_copies", "topic_id", "lacks_copies"),
)

point_claims = Table(
    "point_claims",
    metadata,
    _site(),
    _hash("key"),
    _topic(),
    _column("claim", Text),
    Index("point_claims_by_key", "key"),
)

points = Table(
    "points",
    metadata,
    _hash("key"),
    _topic(),
    _column("is_stale", Boolean),
    _column("sites", Integer),  # that advertise it
    _column("pages", Integer),
    _column("kind", Text),
    _column("initial", Text),  # the start of its value
    Column("point", Text),
    Index("points_by_staleness", "topic_id", "is_stale"),
    Index("points_by_spread", "topic_id", desc("sites"), desc("pages"), "kind", "initial"),
)

site_texts = Table(
    "site_texts",
    metadata,
    _site(),
    Column("position", Integer, primary_key=True),
    _topic(),
    Column("family_id", Id, index=True),  # NULL if it is the brand's
    _column("url", Text),
    _column("sketch", LargeBinary),
    _column("first_seen", Double),
    _column("last_seen", Double),
)

text_families = Table(
    "text_families", metadata, _hash("id"), _topic(), _column("sketch", LargeBinary)
)

text_bands = Table("text_bands", metadata, _hash("key"), _topic(), _column("family_id", Id))

signal_spreads = Table(
    "signal_spreads",
    metadata,
    _hash("id"),
    _topic(),
    _column("sites", Integer),
    _column("kind", Text),
    _column("initial", Text),
    _column("spread", Text),
    Index("signal_spreads_by_spread", "topic_id", desc("sites"), "kind", "initial"),
)

campaign_rosters = Table(
    "campaign_rosters",
    metadata,
    Column("id", Id, ForeignKey("campaigns.id"), primary_key=True, autoincrement=False),
    _topic(),
    _column("sites", Integer),
    _column("first_site", Text),
    _column("names", Text),  # of its sites and of what ties them, to find it by
    _column("campaign", Text),
    Index("campaign_rosters_by_size", "topic_id", desc("sites"), "first_site"),
)

STUDIES: tuple[Table, ...] = site_profiles, point_claims, points, signal_spreads, campaign_rosters
STUDIES += site_texts, text_families, text_bands

cases = Table(
    "cases",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    _column("owner", Text, ""),
    _column("due_days", Double, 3),  # after which a reported site that is still up is overdue
    _column("opened_at", Double),
    Column("author", Text),
    sqlite_autoincrement=True,
)

case_sites = Table(
    "case_sites",
    metadata,
    Column("case_id", Id, ForeignKey("cases.id"), primary_key=True),
    _topic(key=True),
    Column("site", Text, primary_key=True),
    _column("added_at", Double),
    _column("stage", Text),
    Column("reported_at", Double),
    Column("down_at", Double),
    Column("checked_at", Double),
    _column("finding", Text),
    _column("gone", JSON),
    Column("registrar", Text),
    Column("host", Text),
    Index("case_sites_by_site", "topic_id", "site"),
)

# Each case's timeline, with its notes.
case_events = Table(
    "case_events",
    metadata,
    _id(),
    Column("case_id", Id, ForeignKey("cases.id"), nullable=False, index=True),
    _column("at", Double),
    _column("kind", Text),
    _column("detail", Text),
    Column("topic_id", Id, ForeignKey("topics.id")),
    Column("site", Text),
    Column("author", Text),
)

users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    _column("role", Text),
    _column("password_hash", Text),
    _column("added_at", Double),
)

# Cookies and API tokens.
user_keys = Table(
    "user_keys",
    metadata,
    _id(),
    Column("owner", Text, ForeignKey("users.name"), nullable=False),
    _column("kind", Text),
    Column("digest", Text, nullable=False, unique=True),
    _column("label", Text),
    _column("made_at", Double),
    Column("expires_at", Double),
    sqlite_autoincrement=True,
)

# It names its authors and topics, as it outlasts both.
audit_log = Table(
    "audit_log",
    metadata,
    _id(),
    Column("made_at", Double, nullable=False, index=True),
    _column("author", Text),
    _column("action", Text),
    Column("topic", Text),
    _column("detail", Text),
)

# A writer's id is its fencing number: once its row is gone, its commits are refused.
writers = Table(
    "writers",
    metadata,
    _id(),
    _topic(),
    _column("name", Text),
    _column("expires", Double),
    _column("delay", Double),
    _column("must_stop", Boolean, False),
    _column("machine", Text, ""),  # where it runs, if the database serves several
    _column("pool", Text, ""),  # shared by the writers of one crawl on a cluster
    Column("worker_index", Integer),  # a worker's number in its pool
    _column("model_version", BigInteger, 0),  # that a worker has caught up with
    sqlite_autoincrement=True,
)

# Hosts that are leased or resting. They are shared by all topics.
hosts = Table(
    "hosts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("writer_id", Id),
    Column("wanted_by", Id),
    _column("next_at", Double, 0),
    _column("gap", Double, 0),  # that its holder keeps between requests
)

# Kept by the triggers of `counting`. A topic's rows of one name add up to its total.
counts = Table(
    "counts", metadata, _column("topic_id", Id), _column("name", Text), _column("number", Integer)
)

commits = Table(
    "commits",
    metadata,
    _column("sequence", BigInteger),
    _column("last_fetch", BigInteger, 0),  # as of the last removal, so that no id is used twice
    _column("must_scrub", Boolean, False),  # removed rows may still lie in the files
    Column("platforms", Text),  # the fingerprint of the list by which sites are grouped
)
