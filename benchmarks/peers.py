"""The same questions, put to Storm, FLINT and SymPy as a researcher would.

Each starts, as the toolkit does, from a profile whose automata are already minimal, walks the
states that can be reached, builds its own model of them and solves it exactly.
"""

from itertools import product

import sympy
from flint import fmpq, fmpq_mat
from sympy.polys.matrices import DomainMatrix


def reachable(profile, deviates=False):
    """For each state and each of player 1's choices, the payoffs and {successor: probability}."""
    game = profile.game
    first, second = (strategy.machines[0] for strategy in profile.strategies)
    actions = [[(a, fmpq(1))] for a in range(game.shape[0])]
    states, number, rows = [(0, 0)], {(0, 0): 0}, []
    for m, n in states:
        rows.append([])
        for own in actions if deviates else [first.plays[m]]:
            payoffs, successors = [0] if deviates else [0, 0], {}
            for (a, p), (b, q) in product(own, second.plays[n]):
                period, chance = a * game.shape[1] + b, p * q
                target = 0 if deviates else first.steps[m][period], second.steps[n][period]
                t = number.setdefault(target, len(states))
                if t == len(states):
                    states.append(target)
                successors[t] = successors.get(t, 0) + chance
                payoffs = [
                    u + chance * v for u, v in zip(payoffs, game.payoffs[period], strict=False)
                ]
            rows[-1].append((payoffs, successors))
    return rows


def flint_value(profile):
    rows, delta = reachable(profile), profile.discount
    matrix, start = fmpq_mat(len(rows), len(rows)), fmpq_mat(len(rows), 1)
    start[0, 0] = 1 - delta
    for s, ((_, successors),) in enumerate(rows):
        matrix[s, s] += 1
        for t, p in successors.items():
            matrix[t, s] -= delta * p
    visits = matrix.solve(start).entries()
    return [sum(x * row[0][0][i] for x, row in zip(visits, rows, strict=True)) for i in (0, 1)]


def domain_matrix_value(profile):
    """Numerators and a denominator, as polynomials."""
    rows = reachable(profile)
    ring = sympy.ZZ[sympy.symbols(profile.symbols)]

    def element(x):
        terms = {
            tuple(
                dict(zip(x.names, powers, strict=True)).get(name, 0) for name in profile.symbols
            ): c.p
            for powers, c in x.num.terms()
        }
        return ring.ring({tuple(map(int, powers)): c for powers, c in terms.items()})

    delta, n = element(profile.discount), len(rows)
    entries = [[ring(int(s == t)) for s in range(n)] for t in range(n)]
    for s, ((_, successors),) in enumerate(rows):
        for t, p in successors.items():
            entries[t][s] -= delta * element(p)
    start = DomainMatrix([[1 - delta], *[[ring.zero]] * (n - 1)], (n, 1), ring)
    visits, denominator = DomainMatrix(entries, (n, n), ring).solve_den(start, method="charpoly")
    visits = visits.to_list_flat()
    values = [
        sum(x * element(row[0][0][i]) for x, row in zip(visits, rows, strict=True)) for i in (0, 1)
    ]
    return values, denominator


def _storm(rows, kind, convert, delta, player, formula):
    """Storm has no exact discounting, so each period stops with probability 1 - delta."""
    import stormpy
    from stormpy import datastructures, models

    n, is_mdp = len(rows), len(rows[0]) > 1
    builder = datastructures.SparseMatrixBuilder[kind](has_custom_row_grouping=is_mdp)
    stop, rewards = convert(fmpq(1)) - delta, []
    for choices in [*rows, [([fmpq(0)] * 2, {})]]:
        if is_mdp:
            builder.new_row_group(len(rewards))
        for payoffs, successors in choices:
            for t in sorted(successors):
                builder.add_next_value(len(rewards), t, delta * convert(successors[t]))
            builder.add_next_value(len(rewards), n, stop if successors else convert(fmpq(1)))
            rewards.append(stop * convert(payoffs[player]))
    labels = models.StateLabeling(n + 1)
    for label, state in (("init", 0), ("over", n)):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    reward = models.SparseRewardModel[kind](optional_state_action_reward_vector=rewards)
    parts = models.SparseModelComponents[kind](builder.build(), labels, {"u": reward})
    model = (models.SparseMdp if is_mdp else models.SparseDtmc)[kind](parts)
    question = stormpy.parse_property(f'{formula}=? [F "over"]')
    return stormpy.model_checking(model, question, only_initial_states=True).get_value(0)


def _storm_exact(profile, deviates):
    from stormpy import Rational

    def convert(x):
        return Rational(str(x))

    rows, formula = reachable(profile, deviates), "Rmax" if deviates else "R"
    return fmpq(str(_storm(rows, Rational, convert, convert(profile.discount), 0, formula)))


def storm_value(profile):
    """Player 1's value alone."""
    return _storm_exact(profile, deviates=False)


def storm_best_reply(profile):
    return _storm_exact(profile, deviates=True)


def storm_closed_form(profile):
    """Player 1's value as a function of delta, which can be evaluated at a fraction."""
    from stormpy import numbers
    from stormpy.numbers.developer.cln import create_factorized_polynomial

    def convert(x):
        return numbers.RationalFunction(
            numbers.Polynomial(numbers.RationalFunctionCoefficient(str(x)))
        )

    variable = numbers.Variable("delta")
    delta = numbers.RationalFunction(create_factorized_polynomial(numbers.RawPolynomial(variable)))
    form = _storm(reachable(profile), numbers.RationalFunction, convert, delta, 0, "R")
    return lambda x: fmpq(str(form.evaluate({variable: numbers.RationalFunctionCoefficient(x)})))
