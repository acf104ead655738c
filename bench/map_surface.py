"""Map four sources on a car of 50,000 faces, and time that against a plane with as many points.

    map_surface.py BUILD

The car stands at an angle, so that the sources are 2.5, 3.5, 4.5 and 5.5 m from an array of 64
microphones. Their sound is simulated in free field. The times are processor times of one thread.
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from timing import print_table, processor_seconds, run, tyto_in

DEPTHS, LEVELS_DB, RATE = (2.5, 3.5, 4.5, 5.5), np.array([70.0, 68, 66, 64]), 16000


def rounded_box(centre: tuple[float, ...], size: tuple[float, ...], steps: int) -> np.ndarray:
    """Gives (faces, corners, 3): a cube's six sides, drawn in towards an ellipsoid."""
    u, v = np.meshgrid(*2 * [np.linspace(-1, 1, steps + 1)])
    faces = []
    for axis in range(3):
        for sign in (-1, 1):
            side = np.roll(np.stack([sign + 0 * u, u, v], -1), axis, -1)
            side = centre + side / np.linalg.norm(side, 6, -1, keepdims=True) * size / 2
            a, b, c, d = side[:-1, :-1], side[1:, :-1], side[1:, 1:], side[:-1, 1:]
            faces += [np.stack(each, 2).reshape(-1, 3, 3) for each in ((a, b, c), (a, c, d))]
    return np.concatenate(faces)


def car() -> np.ndarray:
    parts = [rounded_box((0, -0.35, 0), (1.8, 0.75, 4.6), 54)]
    parts += [rounded_box((0, 0.15, 0.3), (1.5, 0.8, 2.4), 30)]
    wheels = [(x, -0.65, z) for x in (-0.85, 0.85) for z in (-1.4, 1.4)]
    parts += [rounded_box(wheel, (0.25, 0.65, 0.65), 10) for wheel in wheels]
    cosine, sine = np.cos(0.6), np.sin(0.6)
    turn = np.array([(cosine, 0, -sine), (0, 1, 0), (sine, 0, cosine)])
    return np.asarray(np.concatenate(parts) @ turn + (0, 0, 4.4))


def first_hit(faces: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Where a ray from the origin first meets the faces, after Möller and Trumbore."""
    corner, u, v = faces[:, 0], faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]
    across, along = np.cross(direction, v), np.cross(-corner, u)
    with np.errstate(all="ignore"):
        weights = [np.sum(-corner * across, 1), along @ direction, np.sum(along * v, 1)]
        s, t, reach = weights / np.sum(across * u, 1)
        return np.asarray(direction * reach[(s >= 0) & (t >= 0) & (s + t <= 1)].min(initial=np.inf))


def sources_on(faces: np.ndarray) -> np.ndarray:
    """Each lies where the array sees the car at its depth, at a height of its own."""
    centres, found = faces.mean(1), []
    for depth, height in zip(DEPTHS, (-0.45, -0.2, 0.3, -0.3), strict=True):
        for near in np.argsort(np.hypot(centres[:, 2] - depth, centres[:, 1] - height)):
            hit = first_hit(faces, centres[near] + 0.003)
            if abs(hit[2] - depth) < 0.05:
                found.append(hit)
                break
    return np.array(found)


def save_stl(path: Path, faces: np.ndarray) -> Path:
    rows = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")])
    rows["corners"] = faces
    path.write_bytes(b"solid".ljust(80) + len(faces).to_bytes(4, "little") + rows.tobytes())
    return path


def save_recording(path: Path, sources: np.ndarray, seconds: float) -> Path:
    """White noise from each source, at its level at the first microphone, and noise of 50 dB."""
    rng, n = np.random.default_rng(0), np.arange(64)
    spiral = 0.75 * np.sqrt(n / 63) * np.exp(2.39996j * n)
    microphones = np.c_[spiral.real, spiral.imag, 0 * n]
    np.savetxt(path.with_suffix(".csv"), microphones, delimiter=",")
    count = round(seconds * RATE)
    hertz, samples = np.fft.rfftfreq(count, 1 / RATE), 2e-5 * 10**2.5 * rng.normal(size=(64, count))
    for source, level in zip(sources, LEVELS_DB, strict=True):
        paths = np.linalg.norm(microphones - source, axis=1)[:, None]
        spectrum = np.fft.rfft(2e-5 * 10 ** (level / 20) * rng.normal(size=count))
        transfer = paths[0] / paths * np.exp(-2j * np.pi * hertz * paths / 343)
        samples += np.fft.irfft(spectrum * transfer, count)
    with h5py.File(path, "w") as file:
        file["time_data"] = samples.T.astype(np.float32)
        file["time_data"].attrs["sample_freq"] = RATE
    return path


def worst_errors(text: str, sources: np.ndarray) -> tuple[float, float]:
    """In metres and in dB, of the four loudest sources of a result in JSON."""
    (case,) = json.loads(text)["cases"]
    share = sum(band["high_hz"] - band["low_hz"] for band in case["bands"]) / (RATE / 2)
    rows = np.array(
        [[r[k] for k in ("x_m", "y_m", "z_m", "level_db")] for r in case["ranking"][:4]]
    )
    level_errors = rows[:, 3] - LEVELS_DB - 10 * np.log10(share)
    return np.linalg.norm(rows[:, :3] - sources, axis=1).max(), abs(level_errors).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    tyto, faces, rows = tyto_in(parser.parse_args().build), car(), []
    sources = sources_on(faces)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        recording = save_recording(folder / "car.h5", sources, 2)
        common = [tyto, "map", recording, "--array", folder / "car.csv", "--threads", 1]
        common += ["--range", "1000,5000", "--format", "json"]
        on_car: list[object] = ["--surface", save_stl(folder / "car.stl", faces)]
        setup = json.loads(run(*common, *on_car))["cases"][0]["setup"]
        side = round(setup["grid_points"][0] ** 0.5)
        on_plane = ["--distance", setup["distance_m"], "--grid", f"{side}x{side}"]
        on_plane += ["--region=" + ",".join(map(str, setup["region_m"]))]
        print(f"{len(faces)} faces; {setup['grid_points'][0]} points are mapped\n")
        runs: dict[str, list[object]] = {
            "The fit": [],
            "The fit, with all files": ["-o", folder / "out"],
            "CLEAN-SC": ["--method", "clean-sc"],
        }
        for title, options in runs.items():
            metres, level = worst_errors(run(*common, *on_car, *options), sources)
            times = [
                processor_seconds(partial(run, *common, *place, *options), 1)
                for place in (on_car, on_plane)
            ]
            rows.append([title, f"{1e3 * metres:.1f}", f"{level:.2f}"])
            rows[-1] += [f"{figure:.2f}" for figure in (*times, times[0] / times[1])]
    print_table(["Run", "Place (mm)", "Level (dB)", "Car (s)", "Plane (s)", "Ratio"], *rows)


if __name__ == "__main__":
    main()
