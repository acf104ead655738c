"""Simulates the responses of rooms at a pair and at a line, in the layout that rooms.py reads.

    python -m odds.line_rooms FOLDER

The measured training rooms have no such arrays, whose directions say the least.
"""

import sys
from pathlib import Path

import numpy as np
import pyroomacoustics
import soundfile

RATE, ROOMS, SEATS = 16000, 6, 8
PLACES_M = {"pair": [-0.04, 0.04], "line4": [-0.11, -0.03, 0.02, 0.12]}


def write_room(rng: np.random.Generator, microphones: np.ndarray, folder: Path) -> None:
    size = rng.uniform((4, 4, 2.5), (8, 7, 3.5))
    absorption, _ = pyroomacoustics.inverse_sabine(rng.uniform(0.3, 0.9), size)
    room = pyroomacoustics.ShoeBox(
        size, fs=RATE, materials=pyroomacoustics.Material(absorption), max_order=30
    )
    centre = size * rng.uniform((0.3, 0.1, 0.3), (0.7, 0.3, 0.5))
    room.add_microphone_array((centre + microphones).T)
    seats = size * rng.uniform((0.08, 0.45, 0.3), (0.92, 0.92, 0.6), (SEATS, 3))
    for seat in seats:
        room.add_source(seat)
    room.compute_rir()
    folder.mkdir(parents=True)
    np.savetxt(folder / "array.csv", microphones, "%.4f", ",", header="x,y,z", comments="")
    rows = ["file,azimuth_deg,elevation_deg"]
    for number, (x, y, z) in enumerate(seats - centre):
        taps = min(len(heard[number]) for heard in room.rir)
        response = np.transpose([heard[number][:taps] for heard in room.rir])
        soundfile.write(folder / f"{number}.wav", response, RATE, "FLOAT")
        azimuth, elevation = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        rows.append(f"{number}.wav,{azimuth:.1f},{elevation:.1f}")
    (folder / "sources.csv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    for name, places in PLACES_M.items():
        for index in range(ROOMS):
            write_room(generator, np.outer(places, (1, 0, 0)), Path(sys.argv[1], f"{name}-{index}"))
