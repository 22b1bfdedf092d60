"""Prints each broken link of the README, the manual and the examples, and each page that the index leaves out."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INDEX = ROOT / "docs/README.md"


def prose_of(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors_of(target: Path) -> set[str]:
    """As GitHub makes them from the headings. A folder shows its README."""
    headings = re.findall(r"^#+ (.*)", prose_of(target / "README.md" if target.is_dir() else target), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each link within the project."""
    links = [link.partition("#") for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)) if "://" not in link]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in links]


def main() -> int:
    faults = [
        f"{page.relative_to(ROOT)}: broken link to {target.name}#{anchor}".rstrip("#")
        for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    listed = {INDEX, *(target for target, _ in links_of(INDEX))}
    for topic in sorted({*ROOT.glob("docs/*.md"), *ROOT.glob("examples/*")} - listed):
        faults.append(f"docs/README.md: no question leads to {topic.relative_to(ROOT)}")
    sys.stdout.writelines(fault + "\n" for fault in faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
