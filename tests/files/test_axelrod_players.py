"""Axelrod's players: stand-ins that always run, and the real library where it is installed."""

import random
from enum import Enum
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from models import PD, TFT, memory_one

import qrep_theory as qt
from qrep_theory import files

C, D = Enum("Action", "C D")


def stand_in(kind, **attributes):
    def strategy(opponent):
        raise AssertionError("a player is read, never run")

    strategy.__module__, strategy.__qualname__ = "axelrod.strategies", f"{kind}.strategy"
    return SimpleNamespace(strategy=strategy, **attributes)


def same(player, strategy):
    return qt.Profile(PD, [files.from_axelrod(player)] * 2) == qt.Profile(PD, [strategy] * 2)


def test_memory_one():
    vector = dict(zip(product([C, D], repeat=2), [0.9, 0.1, 0.5, 0], strict=True))
    player = stand_in("MemoryOnePlayer", _four_vector=vector, _initial=D)
    assert same(player, memory_one(0, "9/10", "1/10", "1/2", 0))
    assert same(stand_in("TitForTat"), TFT)


def test_memory_two_is_grouped_by_player():
    pairs = list(product([C, D], repeat=2))
    vector = {(own, other): int(own[1] == other[0]) for own, other in product(pairs, pairs)}
    player = stand_in("MemoryTwoPlayer", _sixteen_vector=vector, _initial=(D, C))
    rule = qt.Rule(2, lambda h: "DC"[len(h) if len(h) < 2 else h[1][0] == h[0][1]])
    assert same(player, rule)


def test_lookup_tables():
    table = {((), pair, ()): pair[0] for pair in product([C, D], repeat=2)}
    player = stand_in("LookerUp", lookup_dict=table, initial_actions=(C, C))
    assert same(player, qt.Rule(2, lambda h: h[0][1] if len(h) == 2 else "C"))
    table = {((), (), (C,)): 1.0, ((), (), (D,)): D}
    states = {name: {"play": name, "otherwise": name} for name in "CD"}
    states["new"] = {"play": "D", "next": {"* C": "C", "* D": "D"}}
    player = stand_in("Gambler", lookup_dict=table, initial_actions=(D,))
    assert same(player, qt.Automaton("new", states))


def test_other_code_is_refused():
    with pytest.raises(qt.ModelError, match="code of its own"):
        files.from_axelrod(stand_in("Flipped", _four_vector={}))


def agrees(axl, player, rng):
    """Whether the chance of C is the one the player draws with, along random histories."""
    machine = files.from_axelrod(player).bind(PD.seats[1]).machines[0]
    for _ in range(40):
        own, other, state = player.clone(), axl.Player(), 0
        own._random = SimpleNamespace(random_choice=lambda p: min(max(p, 0), 1))
        for _ in range(8):
            move = own.strategy(other)
            chance = float(move == axl.Action.C) if isinstance(move, axl.Action) else move
            if float(dict(machine.plays[state]).get(0, 0)) != pytest.approx(chance, abs=1e-15):
                return False
            mine, theirs = rng.choices([axl.Action.C, axl.Action.D], k=2)
            own.update_history(mine, theirs)
            other.update_history(theirs, mine)
            state = machine.steps[state][PD.index((theirs.value, mine.value))]
    return True


def test_every_real_player_is_read_rightly_or_refused():
    axl = pytest.importorskip("axelrod")
    rng, read = random.Random(0), []
    players = [kind() for kind in axl.all_strategies]
    players.append(axl.MemoryTwoPlayer([k / 16 for k in range(16)], (axl.Action.D, axl.Action.C)))
    for depths in [(0, 0, 0), (1, 3, 0), (2, 0, 0), (1, 0, 3), (2, 1, 1), (0, 0, 2)]:
        pattern = [rng.random() for _ in range(2 ** sum(depths))]
        players.append(axl.Gambler(None, (axl.Action.D,), pattern, depths))
    for player in players:
        try:
            assert agrees(axl, player, rng), player
            read.append(type(player).__name__)
        except qt.ModelError as error:
            assert "code of its own" in str(error)
    assert {"GTFT", "ZDExtort2", "AON2", "EvolvedLookerUp2_2_2", "ZDMem2", "Bully"} <= set(read)
    assert read.count("Gambler") == 6


def test_real_transformed_players_and_games():
    axl = pytest.importorskip("axelrod")
    from axelrod.strategy_transformers import FlipTransformer

    with pytest.raises(qt.ModelError, match="code of its own"):
        files.from_axelrod(FlipTransformer(name_prefix=None)(axl.GTFT)())
    assert files.from_axelrod_game(axl.Game()) == PD
    game = axl.AsymmetricGame(*np.arange(18).reshape(2, 3, 3))
    ours = files.from_axelrod_game(game)
    assert [*ours.payoffs] == [tuple(map(int, game.score(pair))) for pair in ours.profiles]
