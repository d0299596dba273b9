"""Importing games and learned policies, beside pygambit where it is installed."""

import io
import time
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from qrep_theory import catalog, files


def seconds(work: Callable[[], object]) -> str:
    start = time.process_time()
    work()
    return f"{time.process_time() - start:.3f}"


def main() -> None:
    rng = np.random.default_rng(0)
    payoffs, policies = rng.random((2, 200, 200)).round(6), rng.integers(0, 15, (1000, 2, 225))
    game, market = files.from_numpy(payoffs, player_axis=0), catalog.logit_bertrand()
    text = files.to_nfg(game)
    tasks: dict[str, Callable[[], object]] = {
        "1,000 profiles from 15-price policies": lambda: [
            files.from_policies(market, pair) for pair in policies
        ],
        "a 200 x 200 game from floats": lambda: files.from_numpy(payoffs, player_axis=0),
        "reading it as .nfg": lambda: files.from_nfg(text),
        "writing it as .nfg": lambda: files.to_nfg(game),
    }
    if find_spec("pygambit"):
        import pygambit

        theirs = pygambit.read_nfg(io.StringIO(text))
        tasks["pygambit reading it"] = lambda: pygambit.read_nfg(io.StringIO(text))
        tasks["pygambit writing it"] = theirs.to_nfg
    print("| task | CPU seconds |\n|---|---|")
    for name, work in tasks.items():
        print(f"| {name} | {seconds(work)} |")


if __name__ == "__main__":
    main()
