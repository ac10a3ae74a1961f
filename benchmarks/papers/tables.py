def print_table(title, headings, rows):
    """As Markdown, ready for docs/papers.md."""
    print(f"\n{title}\n")
    for cells in [headings, ["---"] * len(headings), *rows]:
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def percent(count, total):
    return f"{count / total:.1%}" if total else ""
