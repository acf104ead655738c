"""What everything.py times: each command and mode, with inputs that are made on demand."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from timing import run

SEED = 31
MAP_RATE, SCENE_SECONDS = 48000, 4
ROOM = ["--room=-3.1,3.7,-1.3,1.9,-1.6,4.4", "--reverberation", 0.5, "--noise", 45]
MACHINE = ["--source=0.5,0.3,78", "--source=-0.45,-0.2,74", "--source=0.1,-0.55,70,1250"]
BLADES = ["--source=0.3,0.05,78", "--source=-0.15,0.22,75", "--source=-0.1,-0.3,72"]
WHEELS = ["--source=-1.3,-0.6,78", "--source=1.4,-0.6,76", "--source=0.2,0.5,72"]
OUTPUT = "output"  # The option of this name gets a new folder for each run.
Options = dict[str, object]


@dataclass(frozen=True)
class Work:
    command: str
    inputs: list[Path]
    options: Options
    seconds: float | None = None  # This is the length of the sound.
    threads: int | None = 1  # None leaves the default.
    piped: bool = False
    rerun: bool = False  # The timed run finds an earlier one's results in its folder.
    busy: bool = False  # Other programs keep every core busy.

    def having(self, **options: object) -> "Work":
        return replace(self, options=self.options | options)


@dataclass
class Inputs:
    """Each input is made once, and kept in the folder."""

    tyto: Path
    sounds: Path
    folder: Path

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            make(path)
        return path

    def simulated(self, job: str, name: str, *options: object) -> Path:
        return self.made(
            name, lambda path: run(self.tyto, "simulate", job, "--seed", SEED, "-o", path, *options)
        )

    def spiral(self, count: int, radius: float, solid: bool = False) -> Path:
        """Microphones on a disc or on a sphere, a golden angle apart."""
        share = (np.arange(count) + 0.5) / count
        height = 2 * share - 1 if solid else np.zeros(count)
        across = np.sqrt(1 - height**2 if solid else share)
        places = across * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(count))
        table = radius * np.c_[places.real, places.imag, height]
        return self.made(f"spiral-{count}.csv", lambda path: np.savetxt(path, table, delimiter=","))

    def recording(
        self, name: str, seconds: float, array: object, distance: float, *sources: object
    ) -> Work:
        plane = ["--array", array, "--distance", distance, "--seconds", seconds]
        path = self.simulated("map", f"{name}-{seconds:g}.wav", *plane, *sources)
        return Work("map", [path], {"array": array, "distance": distance}, seconds)

    def machine(self, seconds: float, microphones: int = 64) -> Work:
        array = "vogel64" if microphones == 64 else self.spiral(microphones, 0.75)
        return self.recording(f"machine-{microphones}", seconds, array, 2, *ROOM, *MACHINE)

    def rotor(self, seconds: float, rpm: str = "900") -> Work:
        turning = ["--rpm", rpm, "--noise", 45, *(["--with-tacho"] if "," in rpm else [])]
        return self.recording(f"rotor-{rpm}", seconds, "vogel64", 1, *turning, *BLADES)

    def pass_by(self, seconds: float) -> Work:
        passing = ["--velocity", f"{15 / seconds},0,0", "--noise", 45]
        work = self.recording("pass", seconds, "vogel64", 7.5, *passing, *WHEELS)
        return work.having(velocity=(15 / seconds, 0, 0))

    def knocks(self, seconds: float) -> Work:
        times = np.arange(0.3, seconds, 0.5)
        knocks = [f"--knock={0.4 * np.cos(3 * t)},{0.3 * np.sin(t)},{t}" for t in times]
        return self.recording("knocks", seconds, "vogel64", 1.5, "--noise", 45, *knocks)

    def fan(self, seconds: float) -> Work:
        sources = ["--source=0.15,-0.05,70", "--source=-0.15,0.1,67"]
        return self.recording("fan", seconds, "uma16", 0.5, *ROOM, *sources)

    def data_set(self, cases: int) -> Path:
        return self.simulated("map", f"cases-{cases}.h5", "--cases", cases)

    def scenes(self, count: int, array: object = "tetra") -> Path:
        options = ["--sounds", self.sounds, "--scenes", count, "--sources", "2,4", "--array", array]
        return self.simulated("scene", f"scenes-{Path(str(array)).stem}-{count}", *options)

    def busy_room(self, seconds: int, array: object = "tetra", rate: int = 16000) -> Work:
        """Scenes of two to four sounds at once, one after the other."""
        count = seconds // SCENE_SECONDS

        def join(path: Path) -> None:
            run("sox", "-D", *sorted(self.scenes(count, array).glob("mix/*")), "-r", rate, path)

        path = self.made(f"room-{Path(str(array)).stem}-{seconds}-{rate}.wav", join)
        return Work("scene", [path], {"array": array}, seconds)

    def batch(self, count: int) -> Work:
        mixtures = sorted(self.scenes(count).glob("mix/*"))
        return Work("scene", mixtures, {"array": "tetra"}, count * SCENE_SECONDS, threads=2)

    def library(self, clips: int) -> Path:
        """A folder of so many clips, as links to those that there are."""

        def link(folder: Path) -> None:
            found = (clip for clip in sorted(self.sounds.glob("*/*")) if clip.suffix != ".csv")
            for number, clip in enumerate(islice(cycle(list(found)), clips)):
                (folder / clip.parent.name).mkdir(parents=True, exist_ok=True)
                os.symlink(clip.resolve(), folder / clip.parent.name / f"{number}{clip.suffix}")

        return self.made(f"library-{clips}", link)

    def found_sources(self, cases: int) -> Path:
        command = [self.tyto, "map", self.data_set(cases), "--format", "csv"]
        return self.made(f"found-{cases}.csv", lambda path: path.write_text(run(*command)))

    def found_objects(self, count: int) -> Path:
        command = [self.tyto, "scene", self.scenes(count), "--array", "tetra", "--no-report", "-o"]
        return self.made(f"found-{count}", lambda path: run(*command, path))


def saved(work: Work) -> Work:
    return work.having(**{OUTPUT: ""})


def to_8_khz(work: Work) -> Work:
    """The default bands follow the sound to 20 kHz, where an older peer's end at 8 kHz."""
    return work.having(range=(250, 8000))


def octave(inputs: Inputs, size: int, method: str) -> Work:
    return inputs.machine(3 * size).having(method=method, freq=2000, band="octave")


def training(job: str, **options: object) -> Work:
    return saved(Work(f"train {job}", [], options | {"validation-cases": 2}))


# Each row makes its work at a size of 1 or 10.
WORKLOADS: dict[str, Callable[[Inputs, int], Work]] = {
    "map": lambda i, n: i.machine(3 * n),
    "map -o": lambda i, n: saved(i.machine(3 * n)),
    "map -o, to 8 kHz": lambda i, n: to_8_khz(saved(i.machine(3 * n))),
    "map -o, 256 microphones": lambda i, n: saved(i.machine(n, 256)),
    "map -o, 256 microphones, to 8 kHz": lambda i, n: to_8_khz(saved(i.machine(n, 256))),
    "map -o --interval 0.1": lambda i, n: saved(i.machine(n)).having(interval=0.1),
    "map -o --interval 0.1, to 8 kHz": lambda i, n: to_8_khz(saved(i.machine(n))).having(
        interval=0.1
    ),
    "map, default threads on a busy machine": lambda i, n: replace(
        i.machine(3 * n), threads=None, busy=True
    ),
    "map --method clean-sc": lambda i, n: i.machine(3 * n).having(method="clean-sc"),
    "map --method clean-sc, to 8 kHz": lambda i, n: to_8_khz(i.machine(3 * n)).having(
        method="clean-sc"
    ),
    **{
        f"map --method {name}, an octave": lambda i, n, name=name: octave(i, n, name)
        for name in ("das", "functional", "capon", "music", "orthogonal", "damas", "cmf")
    },
    "map, a data set": lambda i, n: Work("map", [i.data_set(50 * n)], {}),
    "map --method transformer, a data set": lambda i, n: Work(
        "map", [i.data_set(50 * n)], {"method": "transformer"}
    ),
    "map --transients": lambda i, n: i.knocks(n).having(transients=True),
    "map --velocity": lambda i, n: i.pass_by(n),
    "map --rpm": lambda i, n: i.rotor(n).having(rpm=900),
    "map --orders": lambda i, n: i.rotor(2 * n, "600,3000").having(tacho=64, orders=10, freq=2000),
    "map -o, live": lambda i, n: replace(
        saved(i.fan(10 * n)).having(interval=0.1, average=0.5), piped=True
    ),
    "scene": lambda i, n: i.busy_room(60 * n),
    "scene, two threads": lambda i, n: replace(i.busy_room(60 * n), threads=2),
    "scene, a batch on two threads": lambda i, n: i.batch(5 * n),
    "scene --low-latency": lambda i, n: i.busy_room(60 * n).having(**{"low-latency": True}),
    "scene -o": lambda i, n: saved(i.busy_room(60 * n)),
    "scene -o, a rerun": lambda i, n: replace(saved(i.busy_room(60 * n)), rerun=True),
    "scene -o --enhance": lambda i, n: saved(i.busy_room(60 * n)).having(enhance=True),
    "scene, 32 channels at 192 kHz": lambda i, n: saved(
        i.busy_room(8 * n, i.spiral(32, 0.06, solid=True), 192000)
    ),
    "scene --model deft-mamba": lambda i, n: i.busy_room(60 * n).having(model="deft-mamba"),
    "check": lambda i, n: replace(i.machine(3 * n), command="check", options={"array": "vogel64"}),
    "simulate map": lambda i, n: Work("simulate map", [], {"cases": 200 * n, OUTPUT: ".h5"}),
    "simulate scene, 5000 clips": lambda i, n: saved(
        Work("simulate scene", [], {"sounds": i.library(5000), "scenes": 3 * n})
    ),
    "score map": lambda i, n: Work("score map", [i.data_set(50 * n), i.found_sources(50 * n)], {}),
    "score scene": lambda i, n: Work("score scene", [i.scenes(5 * n), i.found_objects(5 * n)], {}),
    "train map": lambda i, n: training("map", array="vogel64", steps=5 * n),
    "train scene": lambda i, n: training("scene", sounds=i.library(100), steps=n, batch=4),
}
