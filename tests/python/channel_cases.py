"""Seeded recordings with and without faulty channels, and whether tyto gets them right."""

import csv
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pyroomacoustics
import soundfile
from scipy import signal, special
from scipy.spatial.distance import cdist
from support import SPEED, TETRA, TYTO, UMA16, degrees_between, run, save_array, unit

RATE = 16000
UMA8 = np.vstack([np.zeros(3), 0.043 * unit(90 - 60 * np.arange(6), np.zeros(6))])
ARRAYS = ("uma16", "vogel64", "tetra", "uma8")
FAULTS = ("gain", "polarity", "delay", "death", "wind")


@dataclass
class Case:
    name: str
    microphones: np.ndarray | None  # None for ambisonics
    samples: np.ndarray
    source: np.ndarray | None = None

    @property
    def is_mapped(self) -> bool:
        return self.microphones is not None and len(self.microphones) > 8

    def save(self, samples: np.ndarray | None = None) -> list:
        soundfile.write("case.wav", self.samples if samples is None else samples, RATE, "FLOAT")
        return [
            "case.wav",
            "--array",
            "foa" if self.microphones is None else save_array(self.microphones),
        ]


def positions(array: str) -> np.ndarray:
    if array != "vogel64":
        return {"uma16": UMA16, "tetra": TETRA, "uma8": UMA8}[array]
    run("simulate", "map", "--cases", 1, "-o", "vogel64.h5")
    with h5py.File("vogel64.h5") as file:
        return np.array(file.attrs["microphone_positions_m"])


def draw_noise(rng, length: int, tones=False) -> np.ndarray:
    """Sloped, and perhaps without its low end or with harmonics."""
    hertz = np.fft.rfftfreq(length, 1 / RATE)
    shape = (np.maximum(hertz, 200) / 1000) ** rng.uniform(-0.75, 0.25)
    shape *= hertz > rng.choice([50, 50, 200, 700])
    if tones:
        shape *= np.where(
            np.arange(len(hertz)) % int(rng.uniform(150, 500) * length / RATE), 0.2, 60
        )
    sound = np.fft.irfft(np.fft.rfft(rng.normal(size=length)) * shape, length)
    return sound / sound.std()


def draw_voice(
    rng, length: int, sounds: Path | None, names=("male_speech", "female_speech")
) -> np.ndarray:
    if sounds is None:
        return draw_noise(rng, length) * np.exp(-20 * (np.arange(length) / RATE % 0.3))
    clips = sorted((sounds / rng.choice(names)).iterdir())
    sound = np.resize(soundfile.read(rng.choice(clips))[0], length)
    return sound / sound.std()


def filtered(sound: np.ndarray, response) -> np.ndarray:
    """`response` takes wavenumbers (bins, 1), and gives (bins, microphones)."""
    wavenumber = 2 * np.pi * np.maximum(np.fft.rfftfreq(len(sound), 1 / RATE), 20)[:, None] / SPEED
    return np.fft.irfft(np.fft.rfft(sound)[:, None] * response(wavenumber), len(sound), axis=0)


def on_sphere(microphones, source, wavenumber) -> np.ndarray:
    radius = np.linalg.norm(microphones[0])
    cosine, orders = microphones @ source / radius / np.linalg.norm(source), np.arange(14)
    x = wavenumber * radius
    slope = special.spherical_jn(orders, x, True) - 1j * special.spherical_yn(orders, x, True)
    terms = (2 * orders + 1) * 1j ** (orders - 1.0) / (x**2 * slope)
    return terms @ special.eval_legendre(orders[:, None], cosine)


def in_room(rng, microphones, source, sound) -> np.ndarray:
    size = (
        rng.uniform([6.5, 6.5, 6], [9, 8, 7])
        if len(microphones) <= 8
        else rng.uniform([5, 3.4, 5], [9, 4.5, 8])
    )
    origin = (
        size / 2 * (1, 1, 0.5) + rng.uniform(-0.3, 0.3, 3) + (0, 0, 0.5 * (len(microphones) <= 8))
    )
    absorption, _ = pyroomacoustics.inverse_sabine(rng.uniform(0.3, 0.7), size)
    room = pyroomacoustics.ShoeBox(
        size, fs=RATE, materials=pyroomacoustics.Material(absorption), max_order=10
    )
    room.add_microphone_array((origin + microphones).T)
    room.add_source(origin + source, signal=sound)
    room.simulate()
    return room.mic_array.signals.T[: len(sound)]


def draw_case(rng, array: str, field: str, sounds: Path | None = None, tones=False) -> Case:
    """One source. The field is free, room, dipole or rigid. Microphones have errors and hiss."""
    microphones = positions(array)
    if len(microphones) > 8:
        distance = rng.uniform(0.5, 1) if array == "uma16" else rng.uniform(1.2, 2.2)
        source = distance * np.append(rng.uniform(-0.35, 0.35, 2), 1)
        sound = draw_noise(rng, 2 * RATE, tones)
    else:
        source = rng.uniform(0.8, 1.8) * unit(
            rng.uniform(-180, 180), rng.uniform(-35 * (array == "tetra"), 45)
        )
        sound = draw_voice(rng, int(rng.choice([4, 9])) * RATE, sounds)
    path = cdist([source], microphones)
    if field == "room":
        samples = in_room(rng, microphones, source, sound)
    elif field == "rigid":
        samples = filtered(sound, lambda k: on_sphere(microphones, source, k))
    else:
        # A dipole's null runs through the array.
        axis = np.cross(source - rng.choice(microphones) * rng.choice([0.5, 1]), rng.normal(size=3))
        gain = (microphones - source) @ axis / path if field == "dipole" else 1
        samples = filtered(sound, lambda k: gain * np.exp(-1j * k * path) / path)
    samples *= 10 ** (rng.normal(0, 0.5, len(microphones)) / 20) * 0.01 / samples.std()
    samples += rng.normal(size=samples.shape) * 0.01 * 10 ** (-rng.uniform(15, 45) / 20)
    return Case(f"{array} {field}", microphones, samples, source)


def draw_measured(rng, room: Path, sounds: Path) -> Case:
    """One or two sounds of any class, through a room's measured responses."""
    with open(room / "sources.csv", newline="") as file:
        seats = list(csv.DictReader(file))
    names = sorted(path.name for path in sounds.iterdir())
    samples = 0
    for _ in range(rng.integers(1, 3)):
        response = soundfile.read(room / rng.choice(seats)["file"])[0]
        sound = draw_voice(rng, 6 * RATE, sounds, names)
        samples = samples + signal.oaconvolve(sound[:, None], response, axes=0)[: len(sound)]
    samples *= 0.01 / samples.std()
    samples += rng.normal(size=samples.shape) * 0.01 * 10 ** (-rng.uniform(20, 50) / 20)
    has_array = (room / "array.csv").exists()
    microphones = np.genfromtxt(room / "array.csv", delimiter=",") if has_array else None
    if has_array:
        microphones = microphones[np.isfinite(microphones[:, 0])]
    return Case(room.name, microphones, samples)


def draw_wind(rng, length: int) -> np.ndarray:
    gusts = np.exp(0.6 * signal.resample(rng.normal(size=2 + 3 * length // RATE), length))
    rumble = signal.sosfilt(
        signal.butter(2, rng.uniform(80, 250), fs=RATE, output="sos"), rng.normal(size=length)
    )
    return gusts * rumble / rumble.std()


def spoil(rng, case: Case, fault: str) -> tuple[np.ndarray, list[int]]:
    """On up to a third of the channels, or on a run of them as from one recorder."""
    length, count = case.samples.shape
    if rng.random() < 0.3 and fault != "wind":
        size = count // rng.choice([2, 4])
        channels = list(range(size)) if rng.random() < 0.5 else list(range(count - size, count))
    else:
        channels = sorted(
            rng.choice(count, rng.integers(1, count // 3 + 1), replace=False).tolist()
        )
    samples, level = case.samples.copy(), case.samples.std()
    if fault == "gain":
        samples[:, channels] *= 10 ** (rng.choice([-1, 1]) * rng.uniform(10, 30) / 20)
    elif fault == "polarity":
        samples[:, channels] *= -1
    elif fault == "delay":
        samples[:, channels] = np.roll(
            samples[:, channels], int(RATE * 10 ** rng.uniform(-3, -1)), 0
        )
    elif fault == "death":
        start = int(rng.uniform(0.2, 0.8) * length)
        samples[start:, channels] = (
            rng.normal(size=(length - start, len(channels))) * level * rng.choice([0, 0.003])
        )
    else:
        for channel in channels:
            samples[:, channel] += draw_wind(rng, length) * level * 10 ** (rng.uniform(5, 25) / 20)
    return samples, channels


def analyse(case: Case, samples: np.ndarray | None = None) -> tuple[list | None, str]:
    """The sources or objects, or None for a refusal; and the messages."""
    command = ["scene", *case.save(samples)]
    if case.is_mapped:
        bands = "3150,5000" if len(case.microphones) == 16 else "1600,2500"
        command = ["map", *command[1:], "--distance", case.source[2], "--range", bands]
    done = subprocess.run(
        [TYTO, *map(str, command), "--format", "json", "--threads", "1"],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        assert done.returncode == 1 and "channel" in done.stderr, done.stderr
        return None, done.stderr
    document = json.loads(done.stdout)
    return document["cases"][0]["ranking"] if case.is_mapped else document["scenes"][0][
        "objects"
    ], done.stderr


def is_right(case: Case, found: list, clean: list) -> bool:
    """As good as the result without the fault: the source is there, and nothing else is new."""
    if not found:
        return not clean
    if case.is_mapped:
        first, true = found[0], clean[0]
        slopes = np.array([first["x_m"], first["y_m"]]) / first["z_m"]
        placed = np.linalg.norm(slopes - case.source[:2] / case.source[2]) < 0.04
        loud = [
            sum(row["level_db"] > rows[0]["level_db"] - 13 for row in rows)
            for rows in (found, clean)
        ]
        return placed and abs(first["level_db"] - true["level_db"]) < 2 and loud[0] <= loud[1]
    x, y, z = case.source / np.linalg.norm(case.source)
    truth = np.degrees([np.arctan2(y, x), np.arcsin(z)])
    wrong = [
        sum(degrees_between((o["azimuth_deg"], o["elevation_deg"]), truth) > 20 for o in objects)
        for objects in (found, clean)
    ]
    return wrong[0] <= wrong[1] and (wrong[0] < len(found) or wrong[1] == len(clean))


def try_fault(seed: int, sounds: Path | None = None) -> tuple[str, str, str]:
    """Gives what was drawn; right, refused or wrong; and the messages."""
    rng = np.random.default_rng([1, seed])
    array, fault = ARRAYS[seed % len(ARRAYS)], FAULTS[seed // len(ARRAYS) % len(FAULTS)]
    case = draw_case(
        rng, array, rng.choice(["free", "room", "rigid"][: 2 + (array == "tetra")]), sounds
    )
    samples, channels = spoil(rng, case, fault)
    found, messages = analyse(case, samples)
    outcome = (
        "refused"
        if found is None
        else "right"
        if is_right(case, found, analyse(case)[0] or [])
        else "wrong"
    )
    return f"{case.name} {fault} {channels}", outcome, messages


def try_healthy(
    seed: int, sounds: Path | None = None, rooms: list[Path] = ()
) -> tuple[str, list[str], bool]:
    """Gives what was drawn, the faults that `check` names, and whether it doubts the array."""
    rng = np.random.default_rng([2, seed])
    kinds = [(array, field) for array in ARRAYS for field in ("free", "room")]
    kinds += [("uma16", "dipole"), ("vogel64", "dipole"), ("tetra", "rigid")]
    kind = seed % (len(kinds) + 5 * bool(rooms))
    if kind < len(kinds):
        case = draw_case(rng, *kinds[kind], sounds, tones=rng.random() < 0.3)
    else:
        family = rng.choice(sorted({room.name.split("-")[0] for room in rooms}))
        case = draw_measured(
            rng, rng.choice([room for room in rooms if room.name.startswith(family)]), sounds
        )
    found = json.loads(run("check", *case.save(), "--format", "json", "--threads", 1).stdout)
    faults = [
        f"{row['channel']} {row['fault']}" for row in found["channels"] if row["fault"] != "ok"
    ]
    if not case.is_mapped and len(case.samples.T) > 2:
        faults += [line for line in analyse(case)[1].splitlines() if ": channel" in line]
    return case.name, faults, found["misfit"] is not None
