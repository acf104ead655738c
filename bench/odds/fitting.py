"""Logistic regression through the library's own formulas, and a search for the few weights that
only whole recordings can judge."""

import ctypes

import numpy as np
from acceptance.rooms import who_when_error
from numpy.typing import NDArray
from scipy.special import expit

from .traces import Trace, as_struct
from .weights import START, Weights

Values = NDArray[np.float64]
# Cases overlap, so each counts as this much of an independent one against the starting values.
CASE_WEIGHT = 0.2
# The share of cases whose label is wrong, as a turn can hold two sources. Without it, the fit would
# blunt every piece of evidence to explain them.
MISLABELLED = 0.005
# What a wrong count and the loss of all sound weigh, against the error of who and when.
COUNT_WEIGHT, LOSS_WEIGHT = 0.15, 0.7
LEAST_GAIN = 5e-4


def blurred(probability: Values) -> Values:
    return MISLABELLED + (1 - 2 * MISLABELLED) * probability


def regress(
    library: ctypes.CDLL, answers: list[bool], weights: Weights, names: list[str]
) -> Weights:
    """By Fisher's scoring, with each step as long as lowers the cross-entropy most."""
    truth, start = np.array(answers), np.array([START[name] for name in names])
    scale = np.where(start == 0, 1, abs(start) / 2)

    def log_odds(values: Values) -> Values:
        found = np.zeros(len(truth))
        library.tyto_judge_cases(
            as_struct(weights | dict(zip(names, start + scale * values, strict=True))), found.ctypes
        )
        return found

    def loss(values: Values) -> float:
        entropy = -np.log(blurred(expit(np.where(truth, 1, -1) * log_odds(values)))).sum()
        return float(CASE_WEIGHT * entropy + values @ values / 2)

    values, unit = np.zeros(len(names)), np.eye(len(names))
    for _ in range(8):
        here = log_odds(values)
        slopes = np.array([log_odds(values + 1e-4 * row) - here for row in unit]) / 1e-4
        p = expit(here)
        q = blurred(p)
        slopes *= (1 - 2 * MISLABELLED) * p * (1 - p)
        weighted = CASE_WEIGHT * slopes / (q * (1 - q))
        step = np.linalg.solve(weighted @ slopes.T + unit, weighted @ (q - truth) + values)
        values = min((values - step * share for share in (0, 0.1, 0.25, 0.5, 1)), key=loss)
    print(f"{len(truth)} cases, cross-entropy {loss(values) / CASE_WEIGHT / len(truth):.4f}")
    return weights | dict(zip(names, (start + scale * values).tolist(), strict=True))


def score(trace: Trace, weights: Weights, is_live: bool) -> tuple[float, float, float]:
    """The error of who and when, whether the count is wrong, and the share of sound that is lost.

    For the last, each turn counts as the root of its length, so that single words matter."""
    _, objects, talks = trace.replay(weights, is_live).T
    turns, frames = trace.sounds.T
    listed = (objects > 0) & ((talks > 0) | (not trace.lists_only_talkers))
    numbers, rows = np.unique(objects[listed], return_inverse=True)
    found = np.zeros((len(numbers), trace.active.shape[1]), bool)
    found[rows, frames[listed]] = True
    shares = (trace.source[turns] >= 0) / np.sqrt(np.bincount(turns)[turns])
    lost = shares @ ~listed / (shares.sum() + 1e-9)
    with np.errstate(invalid="ignore", divide="ignore"):
        error = np.nan_to_num(who_when_error(trace.active, found)[0])
    return min(float(error), 1), len(numbers) != len(trace.active), float(lost)


def cost(sets: list[list[Trace]], weights: Weights, is_live: bool) -> float:
    """A recording counts as the root of its length."""
    traces = [trace for own in sets for trace in own]
    scores = np.array([score(trace, weights, is_live) for trace in traces])
    lengths = np.sqrt([trace.active.shape[1] for trace in traces])
    return float(np.average(scores @ (1, COUNT_WEIGHT, LOSS_WEIGHT), weights=lengths))


def search(
    sets: list[list[Trace]], weights: Weights, steps: dict[str, float], is_live: bool
) -> Weights:
    """One weight at a time. A step must gain more than chance would."""
    least = cost(sets, weights, is_live)
    for size in (1, 0.5):
        for name, step in steps.items():
            for change in (size * step, -size * step):
                before = least
                while True:
                    trial = weights | {name: weights[name] + change}
                    own = cost(sets, trial, is_live)
                    if own > least - LEAST_GAIN:
                        break
                    weights, least = trial, own
                if least < before:
                    break
    return weights
