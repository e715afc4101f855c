"""Quality, time and memory of `deepsift cluster` on synthetic campaigns, and the UDHR tree."""

import argparse
import gzip
import json
import os
import random
import re
import string
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from harness import DEEPSIFT, check, deepsift, rows, shared

MESSAGES = 50_000
CHANGES = (0.1, 0.2, 0.3)
FAMILIES = {
    "Romance": {"ca", "es", "fr", "it", "pt", "ro"},
    "Slavic": {"be", "bg", "cs", "hr", "mk", "pl", "ru", "sk", "sl", "sr", "uk"},
}
WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\d\u4e00-\u9fff]+")


def load(name):
    with gzip.open(shared(f"data/text/{name}/train.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def pools(languages):
    """For each script, the texts that become templates and those that stay unrelated."""
    found = {}
    for name, data in (("English", load("sms-en")), ("Chinese", load("sms-zh"))):
        found[name] = [[a["text"] for a in data if a["label"] == kind] for kind in ("spam", "ham")]
    web = [a for a in languages if a["id"].startswith("web-")]
    cyrillic = [a["text"] for a in web if a["label"] in ("ru", "uk", "bg")]
    return found | {"Cyrillic": [cyrillic[:200], cyrillic[200:]]}


def vocabulary(texts):
    return [word for text in texts for word in WORD.findall(text)]


def variant(template, words, change, rng):
    """A share of the words replaced, dropped or added to; new numbers, a name and a link."""

    def edit(match):
        if rng.random() >= change:
            return match[0]
        other = rng.choice(words)
        return rng.choice([other, other, "", f"{match[0]} {other}"])

    text = re.sub(r"\d+|x{2,}", lambda _: str(rng.randrange(100_000)), WORD.sub(edit, template))
    host, path = ("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(2))
    return f"{rng.choice(words).title()}, {text} https://{host}.example/{path}"


def campaigns(templates, unrelated, change, rng):
    """100 campaigns of 2 to 40 messages, among 2,000 unrelated ones, as (text, truth)."""
    words = vocabulary(templates + unrelated)
    made = [
        (variant(template, words, change, rng), template)
        for template in rng.sample(templates, 100)
        for _ in range(rng.randint(2, 40))
    ]
    return made + [(text, text) for text in rng.sample(unrelated, 2000)]


def save(records, folder):
    path = folder / "texts.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def numbered(texts):
    return ({"id": str(number), "text": text} for number, text in enumerate(texts))


def pairs(labels):
    return sum(size * (size - 1) // 2 for size in Counter(labels).values())


def quality(sources, changes, folder, flags):
    floors = {}
    for name, (templates, unrelated) in sources.items():
        for change in changes:
            texts, truth = zip(
                *campaigns(templates, unrelated, change, random.Random(1)), strict=True
            )
            found = [a["group"] for a in rows("cluster", save(numbered(texts), folder), *flags)]
            right = pairs(zip(found, truth, strict=True))
            precision, recall = right / max(pairs(found), 1), right / pairs(truth)
            print(f"{name:9} {change:.0%} changed: precision {precision:.3f}, recall {recall:.3f}")
            floors[f"{name} {change} precision"] = (precision, 0.95)
            floors[f"{name} {change} recall"] = (recall, 0.95)
    return floors


def loads(sources, languages):
    """Ways to make 50,000 messages."""
    rng = random.Random(0)
    templates = [text for each, _ in sources.values() for text in each]
    words, one = vocabulary(templates), templates[0]
    distinct = [a["text"] for a in languages] + sources["Chinese"][1]
    every, half = range(MESSAGES), MESSAGES // 2
    return {
        "mixed": lambda: (
            [variant(rng.choice(templates), words, 0.1, rng) for _ in range(half)] + distinct[:half]
        ),
        "unrelated": lambda: distinct[:MESSAGES],
        "one template": lambda: [variant(one, words, 0.1, rng) for _ in every],
        "one footer": lambda: [f"{text} {one[:60]}" for text in distinct[:MESSAGES]],
        "identical": lambda: [one] * MESSAGES,
        "empty": lambda: [""] * MESSAGES,
    }


def cost(name, texts, folder):
    command = [*DEEPSIFT, "cluster", save(numbered(texts), folder), "--format", "jsonl"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        groups = [json.loads(line)["group"] for line in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status or len(groups) != len(texts):
        sys.exit(f"deepsift cluster gave {len(groups)} rows for {len(texts)} {name} texts.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(
        f"{name:13} {seconds:5.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
        f"{megabytes:.0f} MB, {len(set(groups))} groups"
    )
    return {
        f"{name}: seconds to spare": (120 - seconds, 0),
        f"{name}: MB to spare": (2000 - megabytes, 0),
    }


def branches(newick):
    stack = [set()]
    for token in re.findall(r"[()]|[a-z]+", newick):
        if token == "(":
            stack.append(set())
        elif token == ")":
            yield (leaves := stack.pop())
            stack[-1] |= leaves
        else:
            stack[-1].add(token)


def families(languages, folder, picture):
    path = save((a for a in languages if a["id"].startswith("udhr-")), folder)
    files = ["--tree", folder / "udhr.nwk", "--tree", picture or folder / "udhr.svg"]
    deepsift("cluster", path, "--by-label", "--transliterate", *files)
    found = list(branches((folder / "udhr.nwk").read_text()))
    floors = {}
    for name, family in FAMILIES.items():
        others = min((each for each in found if family <= each), key=len) - family
        print(f"{name}: " + (f"mixed with {sorted(others)}" if others else "one branch"))
        floors[f"{name} is one branch"] = (not others, 1)
    return floors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="a short run that holds the floors")
    parser.add_argument("--distance", help="instead of the default, for the quality figures")
    parser.add_argument("--picture", type=Path, metavar="FILE.svg", help="keep the UDHR tree")
    args = parser.parse_args()
    languages = load("languages")
    sources = pools(languages)
    flags = ["--distance", args.distance] if args.distance else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        floors = families(languages, folder, args.picture)
        floors |= quality(sources, CHANGES[:1] if args.check else CHANGES, folder, flags)
        for kind, make in list(loads(sources, languages).items())[: 1 if args.check else None]:
            floors |= cost(kind, make(), folder)
    if args.check:
        check(floors)


if __name__ == "__main__":
    main()
