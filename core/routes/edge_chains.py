"""Puts a wire mesh's edges in order."""

from collections import defaultdict

from ..arrays import Ints


def edge_chains(edges: Ints) -> list[list[int]]:
    """The vertices along each line of edges (n, 2), lowest end first. A ring repeats its first."""
    neighbours: dict[int, list[int]] = defaultdict(list)
    for a, b in edges.tolist():
        neighbours[a].append(b)
        neighbours[b].append(a)
    chains = []
    for start in sorted(neighbours, key=lambda vertex: (len(neighbours[vertex]) != 1, vertex)):
        chain = [start]
        while neighbours[chain[-1]]:
            here, onwards = chain[-1], min(neighbours[chain[-1]])
            neighbours[here].remove(onwards)
            neighbours[onwards].remove(here)
            chain.append(onwards)
        if len(chain) > 1:
            chains.append(chain)
    return chains
