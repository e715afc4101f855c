"""Small made-up pages for train_records.py: the plain layouts that its real pages lack."""

import random
from collections.abc import Iterator

# A wrapper, and one record in it.
LISTS = (
    ("<ul>{}</ul>", "<li>{link} <span>{date}</span></li>"),
    ("<ul class=list>{}</ul>", "<li>{link} {date}</li>"),
    ("<ul>{}</ul>", "<li><span class=when>{date}</span> {link}</li>"),
    ("<ol>{}</ol>", "<li>{link}<p>{line}</p></li>"),
    ("<ul>{}</ul>", "<li>{link} - {line}</li>"),
    ("{}", "<p>{link}<br>{line}<br><small>{date}</small></p>"),
    ("{}", "<div class=hit><h3>{link}</h3><p>{line}</p></div>"),
    ("{}", "<article><h2>{link}</h2><time>{date}</time><p>{text}</p></article>"),
    ("<div>{}</div>", "<h3>{link}</h3><p>{line}</p><small>{date}</small><hr>"),
    ("<dl>{}</dl>", "<dt>{link}</dt><dd>{line}</dd>"),
    ("<div>{}</div>", "<div class=item>{link}<span class=cost>{price}</span></div>"),
    ("<div>{}</div>", "<div class=ad><h3>{title}</h3><p>{line}</p><b>{price}</b></div>"),
    ("<div>{}</div>", "<a class=tile href=/x><img><h4>{title}</h4><i>{price}</i></a>"),
    ("{}", "<div class=post><div class=by><b>{word}</b> {date}</div><div>{text}</div></div>"),
    ("{}", "<div class=post><span class=by>{word}</span><time>{date}</time><p>{text}</p></div>"),
    ("<table><tr><th>A<th>B<th>C{}</table>", "<tr><td>{link}<td>{price}<td>{date}"),
    ("<table>{}</table>", "<tr><td>{link}<td>{word}<td>{price}<tr><td colspan=3><hr>"),
    ("<table>{}</table>", "<tr><td>{link}<td>{price}<tr><td colspan=2>{line}"),
    ("<table>{}</table>", "<tr class=a><td>{link}<tr class=b><td>{line}<tr class=c><td>{date}"),
)
ARTICLES = (
    "<p>{text}</p>",
    "<p>{line}</p>",
    "<div>{text}</div>",
    "<p>{line} {link} {line} {date}</p>",
    "<h2>{title}</h2><p>{text}</p>",
    "<h2>{title}</h2><p>{text}</p><p>{line} {link}</p>",
    "<section><h2>{title}</h2><p>{text}</p><p>{text}</p></section>",
    "<div class=part><h2>{title}</h2><p>{text}</p></div>",
)
SEE_ALSO = ("<li>{link}</li>", "<li>{link}</li>", "<li>{link} <span>{date}</span></li>")


def made_up_pages(rounds: int) -> Iterator[tuple[str, int]]:
    """Pages, and how many records each has."""
    chance = random.Random(0)
    for _ in range(rounds):
        for wrapper, record in LISTS:
            count = chance.choice((2, 3, 3, 5, 8, 20))
            opening = _fill(chance.choice(("", "<p>{line}</p>")), 1, chance)
            yield _page(opening + wrapper.format(_fill(record, count, chance)), chance), count
        for part in ARTICLES * 2:
            body = _fill(part, chance.randint(2, 8), chance)
            links = _fill(chance.choice(SEE_ALSO), chance.choice((0, 3, 6)), chance)
            yield _page(f"<div>{body}</div><h3>More</h3><ul>{links}</ul>", chance), 0


def _page(content: str, chance: random.Random) -> str:
    menu = _fill("<li><a href=/menu>{word} {word}</a></li>", chance.choice((0, 4, 8, 30)), chance)
    heading = _fill(chance.choice(("<h1>{title}</h1>", "<h1>{title}</h1>", "")), 1, chance)
    end = _fill(chance.choice(("", "<footer>{line}</footer>", "<p>{title}</p>")), 1, chance)
    return f"<body><ul>{menu}</ul><div>{heading}{content}</div>{end}"


def _fill(template: str, count: int, chance: random.Random) -> str:
    def words(fewest: int, most: int) -> str:
        return " ".join("x" * chance.randint(2, 8) for _ in range(chance.randint(fewest, most)))

    return "".join(
        template.format(
            word=words(1, 1),
            title=words(2, 7),
            link=f"<a href=/p>{words(2, 8)}</a>",
            line=words(6, 25),
            text=words(12, 70),
            date=f"2024-03-{chance.randint(10, 28)}",
            price=f"${chance.randint(5, 900)}",
        )
        for _ in range(count)
    )
