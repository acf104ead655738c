"""Fits the weights of src/scene/objects/odds.h, and writes them to fitted_weights.c.

    python -m odds BUILD TRACES FOLDER[:ARRAY]... [--streams]

Each FOLDER is from acceptance/meetings.py, rooms.py or scenes.py, or from `tyto simulate scene`.
The last two need their ARRAY. TRACES keeps what the networks make of them; empty it after any
change to the library but its weights and decisions. docs/training.md has the shipped recipe.
"""

import argparse
from pathlib import Path

import numpy as np

from .cases import Cases
from .fitting import regress, score, search
from .recordings import list_recordings
from .traces import Trace, load_library, open_trace
from .weights import START, Weights, between, read_weights, write_weights

# Echoes that are labelled as their sources would make the tails so heavy that no distance parts two
# like sounds, so those keep their starting value.
LINK_WEIGHTS = [name for name in between("link_prior", "imbalance_weight") if name != "place_tails"]
OBJECT_WEIGHTS = between("object_prior", "waiting_cost")
# The priors of the cases are not those of the decisions, so these are searched for, in such steps.
STEPS = {
    "move_prior": 1.0,
    "alternation_cost": 1.0,
    "link_prior": 0.6,
    "length_weight": 0.4,
}
FILE_STEPS = {"split_log_odds": 1.5}
STREAM_STEPS = {"staying_weight": 0.8, "patience_weight": 2.0}
BLOCK_STEPS = STREAM_STEPS | {"object_prior": 0.8, "waiting_cost": 0.3}
# Real rooms give more false tracks than simulated ones. This much more evidence is asked of a
# chunk's object, which keeps them out of the real clips of docs/results.md.
REAL_ROOM_MARGIN = 0.7
# In a meeting's first frames most talkers have one turn, and none moves. Without those, the fit
# would take any talker who is first heard late for one who has changed seat.
OPENING_FRAMES = 180
# Somebody changes seat in two of three of the fit's meetings, and in life perhaps a tenth as often.
# A file shows whether the old seat is used again, but a stream has to go by this prior.
RARER_MOVES = float(np.log(10))


def fit_chunks(sets: list[list[Trace]]) -> Weights:
    traces, library = [trace for own in sets for trace in own], sets[0][0].library
    cases = Cases(library)
    for trace in traces:
        cases.add_file(trace)
    weights = regress(library, cases.answers, START, LINK_WEIGHTS)
    cases = Cases(library)
    for trace in traces:
        cases.add_clusters(trace, weights)
    weights = regress(library, cases.answers, weights, OBJECT_WEIGHTS)
    return weights | {"object_prior": weights["object_prior"] - REAL_ROOM_MARGIN}


def fit_blocks(sets: list[list[Trace]]) -> Weights:
    library = sets[0][0].library
    cases = Cases(library)
    for trace in (trace for own in sets for trace in own):
        cases.add_stream(trace)
    return regress(library, cases.answers, START, LINK_WEIGHTS + OBJECT_WEIGHTS)


def fit_decisions(
    names: list[str], sets: list[list[Trace]], weights: Weights, steps: dict[str, float]
) -> Weights:
    openings = [t.opening(OPENING_FRAMES) for own in sets for t in own if t.lists_only_talkers]
    is_live = "staying_weight" in steps
    weights = search([*sets, openings], weights, STEPS | steps, is_live)
    report([*names, "openings"], [*sets, openings], weights, is_live)
    return weights


def report(names: list[str], sets: list[list[Trace]], weights: Weights, is_live: bool) -> None:
    for name, traces in zip(names, sets, strict=True):
        if not traces:
            continue
        error, miscounted, lost = np.mean([score(own, weights, is_live) for own in traces], 0)
        print(f"{name}, {'stream' if is_live else 'file'}: who and when {error:.3f},",
              f"right count {1 - miscounted:.2f}, lost {lost:.3f}", flush=True)  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("traces", type=Path)
    parser.add_argument("folders", nargs="+")
    parser.add_argument(
        "--streams", action="store_true", help="only search on from the streams' present weights"
    )
    args = parser.parse_args()
    library = load_library(args.build / "libbench-odds.so")
    args.traces.mkdir(parents=True, exist_ok=True)
    recordings = [
        list(list_recordings(Path(folder), array))
        for folder, _, array in (name.partition(":") for name in args.folders)
    ]
    chunks, blocks = (
        [[open_trace(library, r, args.traces, causal) for r in own] for own in recordings]
        for causal in (False, True)
    )
    if args.streams:
        fitted = read_weights()
    else:
        of_chunks = fit_chunks(chunks)
        of_files = fit_decisions(args.folders, chunks, of_chunks, FILE_STEPS)
        fitted = {"file": of_files, "stream": of_chunks, "block": fit_blocks(blocks)}
    for name, sets, steps in (("stream", chunks, STREAM_STEPS), ("block", blocks, BLOCK_STEPS)):
        fitted[name] = fit_decisions(args.folders, sets, fitted[name], steps)
        if args.streams:
            fitted[name]["move_prior"] -= RARER_MOVES
    write_weights(fitted)


if __name__ == "__main__":
    main()
