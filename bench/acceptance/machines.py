"""Record machines whose array, place, neighbour and sources are all drawn independently, and score
the ranking of `tyto map`.

    python -m acceptance.machines make FOLDER --array XML [--cases N] [--seed S]
    python -m acceptance.machines judge FOLDER TYTO [further options for `tyto map`]

XML is Acoular's tub_vogel64.xml. docs/results.md defines the cases and figures.
"""

import json
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import fft
from scipy.spatial.distance import cdist, pdist

from acceptance.mapping import Record, read_array
from acceptance.verbs import make_and_judge

RATE, SPEED = 24000, 343.0
LENGTH = 3 * RATE
FREQUENCIES = fft.rfftfreq(LENGTH, 1 / RATE)
RESPONSE = RATE * 3 // 10
OVERSAMPLING = 8
HALF_WIDTH = 0.42  # within which sources lie, in distances; the default region reaches to 0.5
LOUD_DB, FAINT_DB = 10, 18
KINDS = {"noise": 0.3, "hump": 0.2, "tones": 0.3, "line": 0.1, "copy": 0.1}
ARRAYS = ("vogel64", "spiral", "ring48")
PLACES = ("open", "floor", "room", "hall", "tunnel")


def spiral(count: int, aperture: float) -> np.ndarray:
    index = np.arange(count) + 0.5
    z = aperture / 2 * np.sqrt(index / count) * np.exp(2.399963j * index)
    return np.c_[z.real, z.imag, np.zeros(count)]


def ring(count: int, aperture: float) -> np.ndarray:
    z = aperture / 2 * np.exp(2j * np.pi * np.arange(count) / count)
    return np.c_[z.real, z.imag, np.zeros(count)]


def draw_array(rng: np.random.Generator, name: str, vogel64: Path) -> np.ndarray:
    if name == "spiral":
        return spiral(int(rng.integers(32, 81)), rng.uniform(0.6, 1.2))
    return ring(48, 0.75) if name == "ring48" else read_array(vogel64)


def a_weight(f: np.ndarray) -> np.ndarray:
    """As a factor of power."""
    s = np.maximum(f, 1.0) ** 2
    return (
        10**0.2
        * (
            12194**2
            * s**2
            / ((s + 20.6**2) * np.sqrt((s + 107.7**2) * (s + 737.9**2)) * (s + 12194**2))
        )
        ** 2
    )


def a_power(spectrum: np.ndarray) -> float:
    return float(np.mean(2 * np.abs(spectrum / LENGTH) ** 2 @ a_weight(FREQUENCIES)))


def white(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.normal(size=(*shape, len(FREQUENCIES), 2)).view(complex)[..., 0] * (
        FREQUENCIES < 0.46 * RATE
    )


def directions(points: np.ndarray) -> np.ndarray:
    return points / np.linalg.norm(points, axis=-1, keepdims=True)


@dataclass
class Place:
    """y is up. Only the walls that reflect are finite."""

    low: np.ndarray
    high: np.ndarray
    reflection: float
    speed: float

    def images(
        self, rng: np.random.Generator, point: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their positions, factors and mirroring signs. Later ones are scattered a little."""
        if np.isinf(self.high[0]):
            floor = np.isfinite(self.low[1])
            signs = np.array([[1, 1, 1], [1, -1, 1]][: 1 + floor])
            return (
                point * signs + np.where(signs < 0, 2 * self.low, 0),
                self.reflection ** np.arange(len(signs)),
                signs,
            )
        size, reach = self.high - self.low, 0.95 * RESPONSE / RATE * self.speed
        cells = np.stack(
            np.meshgrid(*(np.arange(-n, n + 1) for n in (reach / size).astype(int)), indexing="ij"),
            -1,
        ).reshape(-1, 3)
        order = np.abs(cells).sum(1)
        images = self.low + cells * size + np.where(cells % 2, self.high - point, point - self.low)
        images += rng.normal(0, 0.03, images.shape) * np.maximum(order - 1, 0)[:, None]
        kept = (np.linalg.norm(images, axis=1) < reach) & (self.reflection**order > 0.02)
        return images[kept], self.reflection ** order[kept], 1 - 2 * (cells[kept] % 2)

    def transfer(
        self, rng: np.random.Generator, mics: np.ndarray, point: np.ndarray, lobe: np.ndarray
    ) -> np.ndarray:
        """(mics, frequencies), of a source whose amplitude towards u is 1 + lobe . u."""
        images, factors, signs = self.images(rng, point)
        ranges, size = cdist(mics, images), OVERSAMPLING * RESPONSE
        lobes = signs * lobe
        weights = factors * (1 + (mics @ lobes.T - np.sum(images * lobes, 1)) / ranges) / ranges
        index, part = np.divmod(
            np.minimum(ranges / self.speed * RATE * OVERSAMPLING + 64 * OVERSAMPLING, size - 2), 1
        )
        index = (index + size * np.arange(len(mics))[:, None]).astype(int).ravel()
        before, after = (
            np.bincount(index + step, (weights * share).ravel(), size * len(mics))
            for step, share in enumerate((1 - part, part))
        )
        fine = before + after
        spectrum = fft.rfft(fine.reshape(len(mics), size).astype("f4"))[:, : RESPONSE // 2 + 1]
        return fft.rfft(
            fft.irfft(spectrum * np.minimum(np.linspace(14, 0, spectrum.shape[1]), 1), RESPONSE),
            LENGTH,
        )


def draw_place(rng: np.random.Generator, name: str, distance: float) -> Place:
    low, high, speed = np.full(3, -np.inf), np.full(3, np.inf), rng.normal(SPEED, 1.5)
    if name in ("open", "tunnel"):
        return Place(low, high, 0, speed)
    low[1] = -max(rng.uniform(1.2, 1.6), 0.5 * distance + 0.2)
    if name == "floor":
        return Place(low, high, rng.uniform(0.7, 0.98), speed)
    scale, decay = (1, rng.uniform(0.3, 0.7)) if name == "room" else (2, rng.uniform(0.8, 1.4))
    low[0], high[0] = -rng.uniform(2.5, 4.5) * scale, rng.uniform(2.5, 4.5) * scale
    low[2], high[2] = -rng.uniform(1, 2.5) * scale, 1.1 * distance + rng.uniform(1.2, 3.5) * scale
    high[1] = low[1] + rng.uniform(3.2, 4.2) * scale**0.8
    size = high - low
    absorption = 0.161 * size.prod() / (2 * size @ np.roll(size, 1) * decay)
    return Place(low, high, np.exp(-absorption / 2), speed)


def draw_sound(rng: np.random.Generator, kind: str, lowest: float, count: int) -> np.ndarray:
    """(count, frequencies), with little below `lowest`, one wavelength across the array."""
    f = np.maximum(FREQUENCIES, 1)
    noise = (
        white(rng, count)
        * (f / 2000) ** rng.uniform(-0.6, 0.1)
        / np.sqrt(1 + (1.5 * lowest / f) ** 6)
    )
    centre = np.exp(rng.uniform(np.log(4 * lowest), np.log(8000)))
    if kind == "hump":
        return noise * (np.exp(-((np.log2(f / centre) / rng.uniform(0.3, 1.2)) ** 2)) + 0.01)
    if kind == "tones":
        harmonics = rng.integers(1, 9)
        first = centre / rng.uniform(1, max(harmonics / 2, 1))
        tones = np.zeros_like(noise)
        for bin_ in np.round(first * np.arange(1, harmonics + 1) * LENGTH / RATE).astype(int):
            if 2 * lowest < bin_ * RATE / LENGTH < 0.45 * RATE:
                tones[:, bin_] = 10 ** (rng.uniform(-12, 0) / 20) * np.exp(
                    2j * np.pi * rng.random()
                )
        return tones + noise * np.sqrt(a_power(tones) / a_power(noise)) * 10 ** (
            rng.uniform(-30, -12) / 20
        )
    return noise


def beam_width(sound: np.ndarray, aperture: float) -> float:
    """One wavelength per aperture, at the middle of the A-weighted spectrum."""
    power = np.cumsum(np.abs(sound[0]) ** 2 * a_weight(FREQUENCIES))
    return SPEED / FREQUENCIES[np.searchsorted(power, power[-1] / 2)] / aperture


def draw_sources(rng: np.random.Generator, aperture: float, distance: float) -> list[Record]:
    """They are over a beam apart. A line is 16 points, and a copy is the first one, later."""
    sources: list[Record] = []
    wanted = rng.integers(1, 9)
    for _ in range(100):
        kind = rng.choice(list(KINDS), p=list(KINDS.values()))
        ends = (
            np.r_[rng.uniform(-HALF_WIDTH, HALF_WIDTH, 2), 1] * distance * rng.uniform(0.92, 1.08)
        )
        points = ends[None]
        if kind == "line":
            angle = rng.uniform(0, np.pi)
            points = ends + np.linspace(0, rng.uniform(0.25, 0.6) * distance, 16)[:, None] * [
                np.cos(angle),
                np.sin(angle),
                0,
            ]
        if kind == "copy" and (not sources or sources[0]["kind"] == "line"):
            continue
        if kind == "copy":
            sound = sources[0]["sound"] * np.exp(-2j * np.pi * FREQUENCIES * rng.uniform(0, 0.01))
        else:
            sound = draw_sound(rng, kind, SPEED / aperture, len(points))
        beam = beam_width(sound, aperture)
        apart = all(
            cdist(directions(points), directions(s["points"])).min() > 1.2 * max(beam, s["beam"])
            for s in sources
        )
        if apart and np.all(np.abs(points[:, :2]) < HALF_WIDTH * points[:, 2:]):
            sources.append({"kind": str(kind), "points": points, "sound": sound, "beam": beam})
        if len(sources) == wanted:
            break
    return sources


def draw_case(rng: np.random.Generator, vogel64: Path) -> tuple[np.ndarray, np.ndarray, Record]:
    """The samples (mics, samples), the microphones as the user knows them, and the truth."""
    array, name = str(rng.choice(list(ARRAYS))), str(rng.choice(PLACES))
    mics = draw_array(rng, array, vogel64)
    aperture, reference = (
        pdist(mics).max(),
        mics[np.linalg.norm(mics - mics.mean(0), axis=1).argmin()],
    )
    distance = round(max(aperture, 0.9) * rng.uniform(1.05, 1.8), 2)
    place, actual = draw_place(rng, name, distance), mics + rng.normal(0, 7e-4, mics.shape)

    def play(points: np.ndarray, sound: np.ndarray, level_db: float) -> np.ndarray:
        """The level is that of the direct sound at the reference."""
        lobe, heard = directions(rng.normal(size=3)) * rng.uniform(0, 0.4), np.zeros(1, "c8")
        for point, spectrum in zip(points, sound, strict=True):
            direct = (1 + lobe @ directions(reference - point)) / np.linalg.norm(reference - point)
            scale = np.sqrt(10 ** (level_db / 10) / len(points) / a_power(spectrum)) / direct
            heard = heard + place.transfer(rng, actual, point, lobe) * (scale * spectrum).astype(
                "c8"
            )
        return heard

    sources = draw_sources(rng, aperture, distance)
    levels = -30 - FAINT_DB * rng.random(len(sources))
    levels += -30 - levels.max()
    first, *others = (
        play(s["points"], s["sound"], level) for s, level in zip(sources, levels, strict=True)
    )
    heard = sum(others, first)
    neighbour = rng.random() < 0.25
    if neighbour:
        point = np.array(
            [
                rng.choice([-1, 1]) * rng.uniform(1.5, 2.3),
                rng.uniform(-0.7, 0.7),
                distance * rng.uniform(0.3, 0.7),
            ]
        )
        heard += play(
            point[None],
            draw_sound(rng, rng.choice(["noise", "tones"]), SPEED / aperture, 1),
            -30 + rng.uniform(-3, 6),
        )
    noise = (
        white(rng, len(mics))
        / np.sqrt(1 + (FREQUENCIES / 3000) ** 2)
        * 10 ** rng.normal(0, 1.5 / 20, (len(mics), 1))
    )
    noise_db = rng.uniform(0, 15) if name == "tunnel" else -rng.uniform(15, 35)
    heard += noise * np.sqrt(a_power(heard) / a_power(noise) * 10 ** (noise_db / 10))
    heard *= 10 ** rng.normal(0, 0.4 / 20, (len(mics), 1)) * np.exp(
        1j * rng.normal(0, 0.04, (len(mics), 1))
    )
    listed = [
        {"kind": s["kind"], "points": s["points"].tolist(), "beam": s["beam"], "level": level}
        for s, level in zip(sources, levels, strict=True)
    ]
    return (
        fft.irfft(heard),
        mics,
        {
            "array": array,
            "place": name,
            "neighbour": neighbour,
            "distance": distance,
            "sources": listed,
        },
    )


def make(folder: Path, vogel64: Path, cases: int, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(cases):
        samples, mics, truth = draw_case(np.random.default_rng([seed, index]), vogel64)
        path = folder / f"{index:03}.wav"
        sf.write(path, samples.T, RATE, "FLOAT")
        np.savetxt(path.with_suffix(".csv"), mics, "%.6f", ",")
        path.with_suffix(".json").write_text(json.dumps(truth))


def map_case(path: Path, distance: float, tyto: str, options: list[str]) -> list[Record]:
    command: list[str | Path] = [
        tyto,
        "map",
        path,
        "--array",
        path.with_suffix(".csv"),
        "--distance",
        str(distance),
        "--format",
        "json",
        *options,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    return json.loads(done.stdout)["cases"][0]["ranking"] if done.returncode == 0 else []


def score_case(truth: Record, ranking: list[Record], figures: Record) -> None:
    """Adds to figures[slice][name]. A row belongs to the nearest source within 0.4 beams."""
    sources, slices = (
        truth["sources"],
        ["all", truth["array"], truth["place"], *["neighbour"] * truth["neighbour"]],
    )
    top = max(s["level"] for s in sources)
    owners = []
    for row in ranking:
        seen = directions(np.array([[row["x_m"], row["y_m"], row["z_m"]]]))
        beams = [
            cdist(seen, directions(np.array(s["points"]))).min() / max(s["beam"], 0.06)
            for s in sources
        ]
        owners.append(int(np.argmin(beams)) if min(beams) < 0.4 else None)

    def note(name: str, value: float, *more: str) -> None:
        for part in (*slices, *more):
            figures[part][name].append(value)

    note("first", bool(owners) and owners[0] is not None and sources[owners[0]]["level"] > top - 3)
    note(
        "clean",
        not any(
            owner is None and row["level_dba"] > top - 13
            for owner, row in zip(owners, ranking, strict=True)
        ),
    )
    for index, source in enumerate(sources):
        rows = [row for owner, row in zip(owners, ranking, strict=True) if owner == index]
        error = abs(
            10 * np.log10(sum(10 ** (row["level_dba"] / 10) for row in rows) + 1e-30)
            - source["level"]
        )
        loud = source["level"] > top - LOUD_DB
        note("loud" if loud else "faint", error <= 6, source["kind"])
        if loud:
            note("level", error <= 2, source["kind"])
        if loud and rows:
            note(
                "whole",
                sum(row["level_dba"] > source["level"] - 10 for row in rows) == 1,
                source["kind"],
            )
        if len(rows) == 1:
            note("covered", error <= (rows[0].get("level_uncertainty_db") or 0), source["kind"])
            note("width_db", rows[0].get("level_uncertainty_db") or 0, source["kind"])


def judge(folder: Path, tyto: str, options: list[str]) -> dict[str, dict[str, float]]:
    figures: Record = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("*.wav")):
        truth, start = json.loads(path.with_suffix(".json").read_text()), time.perf_counter()
        ranking = map_case(path, truth["distance"], tyto, options)
        figures["all"]["seconds"].append(time.perf_counter() - start)
        score_case(truth, ranking, figures)
    return summarise(figures)


def summarise(figures: Record) -> dict[str, dict[str, float]]:
    return {
        part: {
            name: float((np.median if name == "width_db" else np.mean)(v))
            for name, v in sorted(figures[part].items())
        }
        for part in ("all", *PLACES, "neighbour", *ARRAYS, *KINDS)
        if part in figures
    }


def main() -> None:
    parser, making = make_and_judge(__doc__)
    making.add_argument("--array", type=Path, required=True)
    making.add_argument("--cases", type=int, default=200)
    args = parser.parse_args()
    if args.verb == "make":
        return make(args.folder, args.array, args.cases, args.seed)
    for part, figures in judge(args.folder, args.tyto, args.options).items():
        print(f"{part:10}", *(f"{name} {value:.2f}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
