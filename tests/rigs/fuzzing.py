"""Damage a sound document, so that a fuzzer gets past the first check of whatever reads it."""

import copy

from hypothesis import strategies as st

ODD = [
    None,
    True,
    0,
    -1,
    1e-320,
    1e308,
    10**30,
    float("nan"),
    float("inf"),
    "",
    " ",
    "#",
    "{",
    "a/+",
    "\0",
    "x" * 70_000,
]
odd = st.one_of(st.sampled_from([*ODD, [], {}, [[]], [None], {"": None}, {"a": {"a": 1}}]), st.text(max_size=8))


def _places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _places(node[key])


@st.composite
def mutations(draw, document):
    document = copy.deepcopy(document)
    for _ in range(draw(st.integers(1, 2))):
        places = list(_places(document))
        node, key = places[draw(st.integers(0, len(places) - 1))]
        change = draw(st.sampled_from(["replace", "replace", "replace", "remove", "rename"]))
        if change == "replace":
            node[key] = copy.deepcopy(draw(odd))
        elif change == "rename" and isinstance(node, dict):
            node[draw(st.text(max_size=4))] = node.pop(key)
        else:
            del node[key]
    return document
