import csv
import io
import json
import random
from concurrent.futures import ProcessPoolExecutor
from itertools import islice

import pytest
import sympy
from click.testing import CliRunner
from enumeration import CONCEPTS, check, enumerated, noisy_dilemma, random_model
from models import GRIM, PD, dilemma

import qrep_theory as qt
from qrep_theory.cli import main
from qrep_theory.survey import search


def census(model, recall, concept, discount="9/10", **options):
    return qt.census(model, recall, concept, discount=discount, **{"workers": 1, **options})


@pytest.mark.parametrize("concept, count", [*zip(CONCEPTS, [22, 22, 22, 3, 3], strict=True)])
def test_the_dilemma_at_recall_1(concept, count):
    found = census(PD, 1, concept)
    assert (found.count, found.undecided, found.total) == (count, 0, 1024)


@pytest.mark.parametrize("discount, strict", [("9/10", 3), ("1/2", 2), ("1/5", 1)])
def test_strictly_perfect_pairs_without_openings(discount, strict):
    found = census(dilemma(4, 0, 6, 1), 1, "strict_perfect", discount, opening=False)
    assert (found.count, found.total) == (strict, 256)


def test_three_more_pairs_are_weakly_perfect_at_a_tie():
    assert census(dilemma(4, 0, 6, 1), 1, "perfect", "1/5", opening=False).count == 4


def test_the_dilemma_at_recall_2():
    """All but the 19 are from the best reply to each of the 2**21 tables, found separately."""
    assert census(PD, 2, "strict_perfect", symmetric=True, opening=False).count == 19
    counts = [census(PD, 2, concept, symmetric=True).count for concept in CONCEPTS]
    assert counts == [57_424, 57_424, 57_424, 146, 146]
    pairs = census(PD, 2, "strict_perfect", opening=False)
    assert (pairs.count, pairs.total) == (51, 2**32)


KINDS = [  # shape, recalls, monitoring, symmetric, tremble, games
    ((2, 2), (1, 1), "perfect", False, None, 1),
    ((2, 2), (1, 0), "perfect", False, None, 6),
    ((2, 3), (1, 0), "perfect", False, None, 1),
    ((3, 2, 2), (0, 0, 0), "perfect", False, None, 6),
    ((2, 1, 2), (0, 1, 1), "perfect", False, None, 3),
    ((2,), (2,), "perfect", False, None, 2),
    ((2, 2), (1, 1), "perfect", True, None, 8),
    ((2, 2, 2), (1, 1, 1), "perfect", True, None, 1),
    ((2, 2), (1, 1), "public", True, None, 5),
    ((2, 2), (1, 1), "private", True, None, 3),
    ((2, 2), (0, 1), "private", False, None, 2),
    ((2, 2, 2), (0, 1, 0), "public", False, None, 2),
    ((2, 2), (1, 1), "perfect", True, qt.Tremble("1/10"), 3),
    ((2, 2), (1, 0), "perfect", False, qt.Tremble(["1/10", 0], own=False), 3),
]


@pytest.mark.parametrize("kind", range(len(KINDS)))
def test_against_enumeration(kind):
    shape, recalls, monitoring, symmetric, tremble, games = KINDS[kind]
    rng, found = random.Random(kind), 0
    for _ in range(games):
        model = random_model(rng, shape, monitoring, symmetric, tremble)
        found += check(model, recalls, symmetric, budget=200).total()
    assert found


def test_lotteries_refute_what_tables_do_not():
    game = qt.Game.from_arrays([[3, 0], [5, 1]], [[1, 0], [0, 1]], actions=[["C", "D"]] * 2)
    model = qt.Profile(game, discount="3/5")
    counts = [check(model, (0, 1), behavioural=x)["equilibrium", True] for x in (False, True)]
    assert counts[0] > counts[1]


@pytest.mark.parametrize("scale", ["1", "10**400", "1/10**400"])
def test_a_tie_differs_from_the_least_change(scale):
    game = dilemma(*(f"{x} * {scale}" for x in (3, 0, 5, 1)))
    below, at, above = (f"1/2 + {k}/10**30" for k in (-1, 0, 1))

    def cooperative(concept, discount):
        return "(C C)" in [group.path for group in census(game, 1, concept, discount).classes]

    assert [cooperative("nash", d) for d in (below, at, above)] == [False, True, True]
    assert [cooperative("strict", d) for d in (below, at, above)] == [False, False, True]


def test_what_the_verifier_leaves_open_is_counted_apart():
    model = qt.Profile(noisy_dilemma(), discount="9/10")
    truth = sum(v["nash"] is True for v in enumerated(model, (1, 1), True).values())
    found = census(model, 1, "nash", symmetric=True, budget=0)
    assert found.undecided and found.count <= truth <= found.count + found.undecided
    assert "undecided" in str(found)


def test_classes_are_those_of_s_pi_with_their_values():
    game = qt.Game.from_arrays([[3, 0, 1], [5, 1, 0]], [[3, 5, 0], [0, 1, 2]])
    found = census(game, 1, "nash")
    examples = [group.listed[0].profile for group in found.classes]
    assert len(examples) > 2 and found.count == sum(group.count for group in found.classes)
    for group, example in zip(found.classes, examples, strict=True):
        alike = qt.equivalence_class(example)
        assert qt.value(example) == group.values
        assert sum(other in alike for other in examples) == 1
        assert all(member.profile in alike for member in islice(group.members(), 5))
        assert [set(table) for table in group.on_path] == [set(met) for met in alike.on_path]


def test_huge_classes_are_counted_and_not_listed():
    found = census(dilemma(0, 0, 0, 0), 2, "perfect", symmetric=True)
    assert found.count == found.total == 2**21
    assert {len(group.listed) for group in found.classes} == {1}
    # Player 2 must defect at the 15 histories in which they have always defected.
    assert census(PD, (0, 3), "nash").count == 2 ** (85 - 15)


def test_regions():
    found = census(PD, 1, "perfect", regions=True)
    (grim,) = found.classes[0].listed
    assert grim.profile.strategies == qt.Profile(PD, [GRIM, GRIM]).strategies
    assert grim.region.as_set() == sympy.Interval.Ropen(sympy.Rational(1, 2), 1)
    assert next(csv.DictReader(io.StringIO(found.to_csv())))["discounts"] == "[1/2, 1)"


@pytest.mark.parametrize("columns", [["D", "C"], ["left", "right"]])
def test_symmetric_seats_match_by_name_or_else_by_position(columns):
    payoffs = [[0, 3], [1, 5]], [[5, 3], [1, 0]]
    if "C" not in columns:
        payoffs = [[3, 0], [5, 1]], [[3, 5], [0, 1]]
    game = qt.Game.from_arrays(*payoffs, actions=[["C", "D"], columns])
    found = census(game, 2, "perfect", symmetric=True)
    assert found.count == 146
    assert all(qt.verify(profile)["perfect"] for profile in islice(found.profiles(), 0, None, 15))


LOPSIDED = qt.Public(["g", "b"], {"C C": "g", "C D": "g", "D C": "b", "D D": "b"})


@pytest.mark.parametrize(
    "model, recall, why",
    [
        (qt.Game.from_arrays([[1, 2]], [[1, 2]]), 1, "different numbers of actions, 1 and 2"),
        (PD, (1, 2), "different recalls"),
        (qt.Profile(PD, tremble=["1/10", 0]), 1, "different trembles"),
        (qt.Game.from_arrays([[2, 0], [0, 1]], [[1, 0], [0, 2]]), 1, 'gets 2 at "1 1", and'),
        (dilemma(monitoring=LOPSIDED), 1, 'signals after "C D"'),
    ],
)
def test_asymmetry_is_named(model, recall, why):
    with pytest.raises(qt.ModelError, match=why):
        census(model, recall, "nash", symmetric=True)


@pytest.mark.parametrize("recall, concept", [(3, "nash"), (4, "perfect"), (100_000, "strict")])
def test_a_census_past_the_limits_is_refused(recall, concept):
    with pytest.raises(qt.TooLarge, match="limit"):
        census(PD, recall, concept)


def test_tasks_give_one_answer_on_any_executor_and_resume(tmp_path, monkeypatch):
    def answer(**options):
        return census(PD, 2, "perfect", symmetric=True, regions=True, listed=2, **options).to_json()

    monkeypatch.setattr(search, "_TASK_STEPS", 500)
    expected, path = answer(), tmp_path / "run"
    with ProcessPoolExecutor(2) as pool:
        assert answer(executor=pool, checkpoint=path) == expected
    assert max(len(file.read_text().splitlines()) for file in tmp_path.iterdir()) > 3
    monkeypatch.setattr(search, "_searched", lambda *_: pytest.fail("a task ran again"))
    assert answer(checkpoint=path) == expected
    with pytest.raises(qt.ModelError, match="different sweep"):
        answer(checkpoint=path, discount="4/5")


def test_the_command_and_its_files(tmp_path):
    game = qt.Game.from_arrays([[3, 0], [5, 1]], [[3, 5], [0, 1]], actions=[["=1+1", "@D"]] * 2)
    qt.save(qt.Profile(game), tmp_path / "game.toml")

    def run(*options):
        return CliRunner().invoke(main, ["census", str(tmp_path / "game.toml"), *options])

    usual = "--recall", "1", "--concept", "nash", "--discount", "9/10"
    printed = json.loads(run(*usual, "--json", "-o", str(tmp_path / "out.json")).stdout)
    assert printed["count"] == 22 and printed["classes"][0]["values"] == ["3", "3"]
    assert printed == json.loads((tmp_path / "out.json").read_text())
    assert run(*usual, "-o", str(tmp_path / "out.csv")).exit_code == 0
    _, *rows = csv.reader(io.StringIO((tmp_path / "out.csv").read_text()))
    assert len(rows) == 22 and not any(cell.startswith(("=", "@")) for r in rows for cell in r)
    for options, message in [
        (usual[:4], "--discount"),
        ((*usual, "--recall", "1,1,1"), "one for each of 2 players"),
        ((*usual, "--recall", "-1"), "recall"),
        ((*usual, "--limit", "10"), "limit of 10 steps"),
        ((*usual, "-o", "out.xlsx"), ".csv or .json"),
    ]:
        result = run(*options)
        assert result.exit_code == 2 and message in result.output
