"""Each converter on a stand-in that always runs, and on the real library where it is installed."""

import io
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

import qrep_theory as qt
from qrep_theory import files

WIDE = np.arange(12).reshape(2, 2, 3) ** 2
DEEP = np.arange(72).reshape(3, 2, 3, 4) * 7 % 73
BOTH = pytest.mark.parametrize("payoffs", [WIDE, DEEP], ids=["2x3", "2x3x4"])


def holds(game, payoffs):
    return files.to_numpy(game).tolist() == payoffs.tolist()


@BOTH
def test_numpy(payoffs):
    game = files.from_numpy(payoffs, player_axis=0)
    assert game.payoffs[1] == tuple(int(u.flat[1]) for u in payoffs)
    assert holds(game, payoffs)
    assert files.from_numpy(np.moveaxis(payoffs, 0, -1), player_axis=-1) == game


def test_numbers_stay_exact():
    assert holds(files.from_numpy(np.array([[2**62 + 1]]), player_axis=0), np.array([[2**62 + 1]]))
    single = files.from_numpy(np.array([[0.1]], dtype=np.float32), player_axis=0)
    assert files.to_numpy(single)[0, 0] == Fraction(1, 10)


class OneMove:
    """An OpenSpiel game and its state."""

    def __init__(self, payoffs, ends=True):
        self.payoffs, self.ends = payoffs, ends

    def clone(self):
        return OneMove(self.payoffs, self.ends)

    new_initial_state = clone

    def num_players(self):
        return len(self.payoffs)

    def is_simultaneous_node(self):
        return True

    def legal_actions(self, player):
        return range(self.payoffs.shape[player + 1])

    def action_to_string(self, player, action):
        return f"move {action}"

    def apply_actions(self, actions):
        self.actions = actions

    def is_terminal(self):
        return self.ends

    def returns(self):
        return [float(u[tuple(self.actions)]) for u in self.payoffs]


def test_stand_ins():
    a, b = WIDE
    assert holds(files.from_nashpy(SimpleNamespace(payoff_matrices=(a, b))), WIDE)
    own_first = [DEEP[0], DEEP[1].transpose(1, 2, 0), DEEP[2].transpose(2, 0, 1)]
    stage = SimpleNamespace(players=[SimpleNamespace(payoff_array=u) for u in own_first])
    assert holds(files.from_quantecon(stage), DEEP)
    assert str(files.from_quantecon(SimpleNamespace(sg=stage, delta=0.9)).discount) == "9/10"
    text = files.to_nfg(files.from_numpy(DEEP, player_axis=0))
    assert holds(files.from_pygambit(SimpleNamespace(to_nfg=lambda: text)), DEEP)
    spiel = files.from_open_spiel(OneMove(DEEP))
    assert holds(spiel, DEEP) and spiel.actions[0] == ("move_0", "move_1")
    square = files.from_axelrod_game(SimpleNamespace(A=a[:, :2], B=b[:, :2]))
    assert holds(square, WIDE[:, :, :2]) and square.actions[1] == ("C", "D")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: files.from_numpy(WIDE, player_axis=-1), "its shape is"),
        (lambda: files.from_numpy(np.array([[np.inf]]), player_axis=0), "finite"),
        (lambda: files.from_open_spiel(OneMove(WIDE, ends=False)), "one simultaneous move"),
        (lambda: files.from_axelrod_game(SimpleNamespace(A=WIDE[0], B=WIDE[1].T)), "not square"),
        *(
            (lambda name=name: getattr(files, f"from_{name}")(WIDE), "expected .* ndarray")
            for name in ["nashpy", "quantecon", "pygambit", "open_spiel", "axelrod_game", "axelrod"]
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(qt.ModelError, match=message):
        call()


def test_nashpy():
    nashpy = pytest.importorskip("nashpy")
    for game in [nashpy.Game(*WIDE), nashpy.Game(WIDE[0])]:
        ours = files.from_nashpy(game)
        for (a, b), row in zip(ours.profiles, ours.payoffs, strict=True):
            assert [*map(float, row)] == game[np.eye(2)[a], np.eye(3)[b]].tolist()


@BOTH
def test_quantecon(payoffs):
    theory = pytest.importorskip("quantecon.game_theory")
    thirds = payoffs * Fraction(1, 3)
    game = theory.NormalFormGame(np.moveaxis(thirds, 0, -1))
    assert holds(files.from_quantecon(game), thirds)
    repeated = files.from_quantecon(theory.RepeatedGame(game, 0.95))
    assert holds(repeated, thirds) and str(repeated.discount) == "19/20"


@BOTH
def test_pygambit(payoffs):
    gambit = pytest.importorskip("pygambit")
    thirds = payoffs * Fraction(1, 3)
    game = getattr(gambit, "StrategicGame", gambit.Game).from_arrays(*thirds)
    assert holds(files.from_pygambit(game), thirds)
    names = [['"a"', "b\\c", "é", "{"][:n] for n in payoffs.shape[1:]]
    ours = files.from_numpy(thirds, player_axis=0, actions=names)
    theirs = gambit.read_nfg(io.StringIO(files.to_nfg(ours)))
    assert [u.tolist() for u in theirs.to_arrays()] == thirds.tolist()
    assert files.from_pygambit(theirs) == ours


def test_open_spiel():
    pyspiel = pytest.importorskip("pyspiel")
    assert holds(files.from_open_spiel(pyspiel.create_matrix_game(*WIDE.tolist())), WIDE)
    assert holds(files.from_open_spiel(pyspiel.create_tensor_game(list(DEEP * 1.0))), DEEP)
    dilemma = pyspiel.load_game("matrix_pd")
    assert files.from_open_spiel(dilemma).actions[0] == ("Cooperate", "Defect")
    repeated = pyspiel.create_repeated_game(dilemma, {"num_repetitions": 2})
    for game in [repeated, pyspiel.load_game("kuhn_poker")]:
        with pytest.raises(qt.ModelError, match="one simultaneous move"):
            files.from_open_spiel(game)
