"""Print the manual's table of crawl options: python scripts/options_table.py"""

from collections.abc import Iterator

from deepsift.options import OPTIONS, Option


def table() -> str:
    rows = [("Flag", "Python and API", "Default", "Meaning"), ("---",) * 4]
    rows += [row for name, option in OPTIONS.items() for row in _rows(name, option)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _rows(name: str, option: Option) -> Iterator[tuple[str, ...]]:
    value = "" if option.type is bool else option.metavar or "\\|".join(option.choices)
    flags = ", ".join(f"`{flag} {value}".strip() + "`" for flag in option.flags)
    keyword = f"`{name}`" + (" (Python only)" if option.file else "")
    many = "Adds." if option.add else "Repeatable." if option.repeats else ""
    yield flags, keyword, option.text(option.default), f"{option.help} {many}".strip()
    if option.listed:
        yield f"`--{name} FILE`", "", "", f"{option.list_help} Adds."


if __name__ == "__main__":
    print(table())
