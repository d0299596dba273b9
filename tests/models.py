"""Games and strategies that many tests share."""

from fractions import Fraction

import qrep_theory as qt

WINDOWS = ["", "C C", "C D", "D C", "D D"]


def dilemma(R=3, S=0, T=5, P=1, monitoring=None):
    payoffs = {"C C": (R, R), "C D": (S, T), "D C": (T, S), "D D": (P, P)}
    return qt.Game([["C", "D"]] * 2, payoffs, monitoring)


def word(plays):
    """The recall-1 strategy that plays these letters at the start and after CC, CD, DC, DD."""
    return qt.Table(1, dict(zip(WINDOWS, plays, strict=True)))


def memory_one(*chances):
    """The strategy that cooperates with these chances at the start and after CC, CD, DC, DD."""
    return word([{"C": p, "D": f"1 - ({p})"} for p in chances])


def random_rule(rng, recall, lotteries=False):
    """A strategy for the dilemma with a random play after each history."""

    def play(_history):
        p = Fraction(rng.randint(1, 19), 20)
        return {"C": p, "D": 1 - p} if lotteries else rng.choice("CD")

    return qt.Rule(recall, play)


PD = dilemma()
GRIM, TFT, STFT, WSLS = word("CCDDD"), word("CCDCD"), word("DCDCD"), word("CCDDC")
ALLC, ALLD = word("CCCCC"), word("DDDDD")
