"""What a page is about, without its menus, side bars and footers."""

from deepsift.page.outline import outline_of
from deepsift.page.tree import Dom

_FURNITURE = ("nav", "aside", "footer", "select")


def main_text(dom: Dom) -> str:
    """The lines of `Page.text` that belong to the page's own content."""
    body = dom.document.find("body")
    if body is None:
        return ""
    outline = outline_of(body)
    gains = outline.totals([line.size - 2.0 * line.linked - 10 for line in outline.lines])
    best = gains.index(max(gains))
    kept = [best == 0]
    for box, element in enumerate(outline.boxes[1:], 1):
        kept.append(box == best or (kept[outline.parents[box]] and element.tag not in _FURNITURE))
    return "\n".join(line.text for line in outline.lines if kept[line.box])
