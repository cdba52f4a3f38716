"""Grammars to draw."""

import random

from aptui.core.learning.grammar import Grammar, Primitive


def grammar_of(size, edges, starts, ends, names=None):
    """Primitives are given by number, from 1."""
    primitives = []
    for number in range(1, size + 1):
        count = starts.get(number, 0) + sum(count for (_, target), count in edges.items() if target == number)
        primitives.append(Primitive(f"P{number}", (names or {}).get(number, f"P{number}"), (number,), count))
    return Grammar(
        tuple(primitives),
        {(f"P{source}", f"P{target}"): count for (source, target), count in edges.items()},
        {f"P{number}": count for number, count in starts.items()},
        {f"P{number}": count for number, count in ends.items()},
    )


def intersection(numbers=range(1, 13), names=None):
    entries, ring, exits = numbers[:4], numbers[4:8], numbers[8:]
    edges = {}
    for side in range(4):
        edges[entries[side], exits[side]] = 10
        edges[entries[side], ring[side]] = 20
        edges[ring[side], ring[(side + 1) % 4]] = 12
        edges[ring[side], exits[(side + 1) % 4]] = 20
    return grammar_of(12, edges, dict.fromkeys(entries, 30), dict.fromkeys(exits, 30), names)


def chessboard():
    edges = {(first + step, first + step + 1): 20 - 10 * step for first in (1, 4, 7, 10) for step in (0, 1)}
    return grammar_of(12, edges, dict.fromkeys((1, 4, 7, 10), 30), dict.fromkeys(range(1, 13), 10))


def sprawling(size, seed=0):
    """Branches, merges and cycles, mostly between near neighbours."""
    rng = random.Random(seed)
    edges = {(rng.randint(max(1, target - 9), target - 1), target): rng.randint(1, 40) for target in range(2, size + 1)}
    for _ in range(size // 2):
        source = rng.randint(1, size)
        edges[source, min(size, max(1, source + rng.randint(-8, 16)))] = rng.randint(1, 40)
    return grammar_of(size, edges, {1: 50}, dict.fromkeys(rng.sample(range(1, size + 1), size // 5), 7))
