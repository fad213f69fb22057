"""Dung's definitions, applied to every subset."""

from itertools import chain, combinations

from hypothesis import strategies as st


@st.composite
def frameworks(draw, largest=8):
    size = draw(st.integers(1, largest))
    pairs = st.tuples(st.integers(0, size - 1), st.integers(0, size - 1))
    one_way = draw(st.sets(pairs, max_size=2 * size))
    mutual = draw(st.sets(pairs, max_size=size))
    return size, sorted(one_way | mutual | {(b, a) for a, b in mutual})


def extensions(size, attacks, semantics):
    everything = set(range(size))
    complete, stable = [], []
    for members in map(set, chain.from_iterable(combinations(everything, k) for k in range(size + 1))):
        beaten = {b for a, b in attacks if a in members}
        defended = everything - {b for a, b in attacks if a not in beaten}
        if members == defended and not members & beaten:
            complete.append(members)
            if members | beaten == everything:
                stable.append(members)
    return {
        "CO": complete,
        "ST": stable,
        "PR": [s for s in complete if not any(s < other for other in complete)],
        "GR": [min(complete, key=len)],
    }[semantics]


def accepted(size, attacks, task):
    found = extensions(size, attacks, task[3:])
    quantifier = any if task.startswith("DC") else all
    return [quantifier(argument in members for members in found) for argument in range(size)]
