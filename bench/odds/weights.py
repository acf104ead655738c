"""Where the fit starts, and the C file that it writes."""

import re
from pathlib import Path

Weights = dict[str, float]
FITTED = Path(__file__).resolve().parents[2] / "src/scene/objects/fitted_weights.c"

# Rough guesses, in the order of `struct odds_weights`. The fit is held loosely to them.
START: Weights = {
    "link_prior": -1.0,
    "place_weight": 1.0,
    "place_tails": 4.0,
    "still_deg": 1.8,
    "frame_error_deg": 8.0,
    "averaging": 0.8,
    "range_share": 0.3,
    "unheard_share": 0.4,
    "end_error_deg": 6.0,
    "drift_deg": 2.0,
    "drift_by_unrest": 1.0,
    "moving_cost": 1.5,
    "settled_cost": 1.5,
    "telling_frames": 5.0,
    "class_weight": 3.0,
    "clash_cost": 1.0,
    "sound_cost": 1.5,
    "talk_cost": 0.5,
    "timbre_weight": 5.0,
    "talk_timbre_weight": 2.0,
    "level_cost": 0.3,
    "voice_frames": 10.0,
    "voice_weight": 20.0,
    "voice_growth": 0.8,
    "even_cosine": 0.15,
    "cosine_growth": 0.4,
    "pause_cost": 0.2,
    "length_weight": 0.0,
    "doubt_weight": 2.0,
    "likeness_weight": 5.0,
    "even_likeness": 0.3,
    "track_weight": 1.0,
    "rivalry_cost": 0.7,
    "imbalance_weight": 0.0,
    "move_prior": -1.0,
    "alternation_cost": 1.5,
    "object_prior": -2.0,
    "surest_weight": 0.7,
    "presence_weight": 0.7,
    "frames_weight": 0.0,
    "clarity_weight": 2.0,
    "familiarity_weight": 1.0,
    "waiting_cost": 0.7,
    "split_log_odds": 2.0,
    "staying_weight": 1.0,
    "patience_weight": 3.0,
}


def between(first: str, last: str) -> list[str]:
    names = list(START)
    return names[names.index(first) : names.index(last) + 1]


def read_weights() -> dict[str, Weights]:
    return {
        name: {member: float(value) for member, value in re.findall(r"\.(\w+) = (.*),", members)}
        for name, members in re.findall(r"(\w+)_weights = {([^}]*)}", FITTED.read_text())
    }


def write_weights(fitted: dict[str, Weights]) -> None:
    lines = ["/* Written by `python -m odds` in bench/. */", '#include "scene/objects/odds.h"']
    for name, weights in fitted.items():
        lines += ["", f"const struct odds_weights {name}_weights = {{"]
        lines += [f"    .{member} = {value:.3g}," for member, value in weights.items()]
        lines += ["};"]
    FITTED.write_text("\n".join(lines) + "\n")
