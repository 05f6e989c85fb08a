"""Markdown tables, printed row by row as they are measured."""


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*titles):
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))
