"""How well `residual` in objects.json shows the sound that no object has.

    residuals.py FOLDER TYTO ARRAY

FOLDER is from `acceptance/scenes.py make`. Each scene is analysed as usual, and then with all of
its sound left in the residual. The figures count half seconds.
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from acceptance.scenes import read_events, unit

WINDOW_FRAMES = 5
WINDOW_S = 0.5
NEAR = np.cos(np.radians(25))
RUNS = {"as usual": [], "all in the residual": ["--ignore", "0,0,360"]}


def count(folder: Path, tyto: str, options: list[str]) -> Counter[str]:
    mixtures = sorted(folder.glob("mix/*.wav"))
    printed = subprocess.check_output([tyto, "scene", *mixtures, "--format", "json", *options])
    tally = Counter[str]()
    for scene in json.loads(printed)["scenes"]:
        events = read_events(folder / f"labels/{scene['name']}.csv")
        for window in range(round(scene["duration_s"] / WINDOW_S)):
            sources = [unit(*row[3:]) for row in events if row[0] // WINDOW_FRAMES == window]
            listed = [
                unit(sound["azimuth_deg"], sound["elevation_deg"])
                for sound in scene["residual"]["directional"]
                if sound["start_s"] < (window + 0.5) * WINDOW_S < sound["end_s"]
            ]
            kind = "with a source" if sources else "without"
            tally[kind] += 1
            tally[f"{kind}, listed"] += len(listed)
            if any(source @ sound > NEAR for source in sources for sound in listed):
                tally[f"{kind}, listed within 25 degrees"] += 1
    return tally


if __name__ == "__main__":
    folder, tyto, array = sys.argv[1:]
    for name, options in RUNS.items():
        print(name, dict(sorted(count(Path(folder), tyto, ["--array", array, *options]).items())))
