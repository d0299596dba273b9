"""S(pi), against the probabilities of all short histories."""

import random
from collections import Counter
from itertools import islice, product

import networkx as nx
import pytest
from models import ALLC, GRIM, NOISY_GRIM, PD, STFT, TFT, long_grim, trigger, word
from oracle import Oracle, random_model
from sympy import Rational

import qrep_theory as qt
from qrep_theory.model.data import from_data


def test_the_class_of_grim():
    alike = qt.equivalence_class(qt.Profile(PD, [GRIM, GRIM]))
    assert alike.pure_members == 64
    assert sorted(alike.free[1]) == ["C D", "D C", "D D"]
    assert "C C" in alike.on_path[0]
    assert "D C" in alike.free[0]
    words = [word(letters) for letters in product("CD", repeat=5)]
    expected = {p for pair in product(words, words) if (p := qt.Profile(PD, pair)) in alike}
    assert set(alike.members()) == expected
    assert len(expected) == 64
    assert qt.Profile(PD, [ALLC, ALLC]) in expected


def test_members_of_any_kind():
    alike = qt.equivalence_class(qt.Profile(PD, [GRIM, GRIM]))
    generous = qt.Table(1, {"* D": {"C": "1/3", "D": "2/3"}}, "C")
    assert qt.Profile(PD, [qt.Mix([("1/2", GRIM), ("1/2", TFT)]), generous]) in alike
    assert qt.Profile(PD, [trigger("C C"), "C"]) in alike
    late = qt.Table(3, {"C C, C C, C C": {"C": "9/10", "D": "1/10"}}, "C")
    why = alike.distinguish(qt.Profile(PD, [GRIM, late]))
    assert (why.history, why.probabilities) == ("C C, C C, C C, C C", (1, Rational(9, 10)))


def test_a_mix_is_no_lottery_unless_it_plays_alike():
    coin, mix = {"C": "1/2", "D": "1/2"}, qt.Mix([("1/2", "C"), ("1/2", "D")])
    alike = qt.equivalence_class(qt.Profile(PD, [mix, "C"]))
    assert alike.pure_members == 0
    assert list(alike.members()) == []
    assert alike.distinguish(qt.Profile(PD, [coin, "C"])).history == "C C, C C"
    assert qt.Profile(PD, [qt.Table(1, {"": coin, "C *": "C"}, "D"), "C"]) in alike


def test_huge_and_infinite_classes():
    alike = qt.equivalence_class(qt.Profile(PD, [long_grim(30), GRIM]))
    assert alike.pure_members is None
    assert alike.powers == ((2, (4**31 - 1) // 3 - 31), (2, 3))
    members = list(islice(alike.members(), 5))
    assert len(set(members)) == 5
    assert all(member in alike for member in members)
    endless = qt.equivalence_class(qt.Profile(PD, [trigger("C C"), GRIM]))
    assert (endless.pure_members, endless.free[0].count) == (None, None)
    assert "infinitely many" in str(endless)


def histories(oracle, periods):
    """The probability of everything that the players can see in the first periods."""
    layer = [((), tables, ((),) * oracle.n, w) for w, tables in oracle.draws(oracle.mixes)]
    for _ in range(periods):
        layer = [
            ((*history, seen), tables, oracle.after(tables, state, seen), w * p)
            for history, tables, state, w in layer
            for seen, p in oracle.period(oracle.plays(tables, state))[1].items()
        ]
        chances = Counter()
        for history, _, _, w in layer:
            chances[history] += w
        yield dict(chances)


@pytest.mark.parametrize("seed", range(80))
def test_against_all_short_histories(seed):
    rng = random.Random(seed)
    data = random_model(rng) | {"discount": "1/2"}
    profile, oracle = from_data(data), Oracle(data)
    alike = qt.equivalence_class(profile)
    if not oracle.is_mixed:
        ((_, tables),) = oracle.draws(oracle.mixes)
        for i, met in enumerate(alike.on_path):
            expected = {", ".join(state[i]) for state in oracle.chain(tables)[0]}
            assert (set(met), met.count) == (expected, len(expected))
            every = {", ".join(window) for window in oracle.windows(i, oracle.recalls[i])}
            assert (set(alike.free[i]), alike.free[i].count) == (
                every - expected,
                len(every - expected),
            )
    table = data["strategy"][0].get("mix", data["strategy"])[0]["play"]
    table[rng.choice(list(table))] = rng.choice(data["game"]["actions"][0])
    why = alike.distinguish(from_data(data))
    pairs = zip(histories(oracle, 3), histories(Oracle(data), 3), strict=True)
    first = next((t for t, (a, b) in enumerate(pairs, 1) if a != b), None)
    length = why and why.history.count(",") + 1
    assert length == first or (first is None and length > 3)


def test_the_graph():
    graph = qt.recall_graph(qt.Profile(PD, [TFT, STFT]))
    assert [len(cycle) for cycle in nx.simple_cycles(graph)] == [2]
    noisy = qt.recall_graph(NOISY_GRIM, off_path=True)
    assert len(noisy) == 4
    assert all(total == 1 for _, total in noisy.out_degree(weight="probability"))
    grim = qt.recall_graph(qt.Profile(PD, [GRIM, GRIM]), off_path=True)
    assert [on for _, on in grim.nodes(data="on_path")] == [True, False]
