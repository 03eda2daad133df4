"""Which column of nodes each node stands in."""

from collections.abc import Sequence

Edge = tuple[int, int]

# More columns than this dwarf the photo, so a longer chain turns back instead.
COLUMNS = 3


def components(edges: Sequence[Edge]) -> list[list[int]]:
    """The groups of connected nodes, each in breadth-first order."""
    groups: list[list[int]] = []
    for start, _ in edges:
        if not any(start in group for group in groups):
            group = [start]
            for node in group:
                group += dict.fromkeys(n for edge in edges if node in edge for n in edge if n not in group)
            groups.append(group)
    return groups


def rank_nodes(group: list[int], edges: Sequence[Edge]) -> dict[int, int]:
    """Neighbours get different ranks; a beam search favours short edges that read from left to right."""
    beam: list[tuple[float, dict[int, int]]] = [(0, {})]
    for node in group:
        touching = [edge for edge in edges if node in edge and edge[0] != edge[1]]
        options = []
        for cost, placed in beam:
            for rank in range(COLUMNS + len(touching)):
                ranks = placed | {node: rank}
                spans = [ranks[end] - ranks[start] for start, end in touching if {start, end} <= ranks.keys()]
                if all(spans):
                    added = sum(3 * abs(span) + 2 * (span < 0) for span in spans) + 20 * (rank >= COLUMNS)
                    options.append((cost + added + rank / 100, ranks))
        beam = sorted(options, key=lambda option: option[0])[:30]
    best = beam[0][1]
    used = sorted(set(best.values()))
    return {node: used.index(rank) for node, rank in best.items()}
