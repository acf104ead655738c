"""Train mapping models on equal budgets, and print Table 3 of Kujawski and Sarradj (2024) for them.

    table3.py TYTO FOLDER [--steps N] [--cases N]

Models stay in FOLDER, so an interrupted run goes on where it stopped.
"""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

HELMHOLTZ = ("2.1875", "4.0625", "8.125")
DOMAINS = ("paper", "mismatch", "ground")


@dataclass
class Bench:
    tyto: str
    folder: Path
    threads: list[str]

    def run(self, *arguments: object) -> str:
        command = [self.tyto, *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def train(self, he: str, preset: str, settings: str, steps: int) -> list[str]:
        """The options that map with the model."""
        run = self.folder / f"{preset}-{he}-{settings}-{steps}"
        options = ["--resume"] if (run / "checkpoint.safetensors").exists() else []
        options += ["--array", "vogel64", "--he", he, "--preset", preset, "--set", settings]
        if steps == 0:
            options += ["--learning-rate", "1e-9"]
        self.run(
            "train",
            "map",
            "-o",
            run,
            "--steps",
            max(steps, 1),
            "--validation-cases",
            128,
            *options,
            *self.threads,
        )
        return ["--model", str(run / "model.safetensors"), "--raw"]

    def dataset(self, domain: str, he: str) -> Path:
        return self.folder / f"{domain}-{he}.h5"

    def loss(self, domain: str, he: str, method: list[str]) -> float:
        truth, found = self.dataset(domain, he), self.folder / "sources.csv"
        found.write_text(self.run("map", truth, "--format", "csv", *method, *self.threads))
        score = json.loads(self.run("score", "map", truth, found, "--format", "json"))
        return float(score["bands"][0]["loss"])

    def row(self, title: str, *methods: list[str]) -> None:
        """Takes one method for all frequencies, or one for each."""
        pairs = list(zip(HELMHOLTZ, methods * len(HELMHOLTZ), strict=False))
        cells = [" / ".join(f"{self.loss(d, he, m):.2f}" for he, m in pairs) for d in DOMAINS]
        print("|", " | ".join([title, *cells]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tyto")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=400, help="for each model")
    parser.add_argument("--cases", type=int, default=1000, help="for each figure")
    parser.add_argument("--threads")
    args = parser.parse_args()
    bench = Bench(args.tyto, args.folder, ["--threads", args.threads] if args.threads else [])
    args.folder.mkdir(parents=True, exist_ok=True)
    for domain in DOMAINS:
        for he in HELMHOLTZ:
            options = ["--domain", domain, "--he", he, "--cases", args.cases, "--seed", 3]
            bench.run("simulate", "map", "-o", bench.dataset(domain, he), *options, *bench.threads)

    print("| Method |", " | ".join(f"`{domain}`" for domain in DOMAINS), "|")
    print("| --- " * (1 + len(DOMAINS)) + "|")
    for kind, settings in (("ideal", "randomised=false"), ("randomised", "randomised=true")):
        singles = [bench.train(he, "default", settings, args.steps) for he in HELMHOLTZ]
        bench.row(f"One frequency, {kind}", *singles)
        for span in ("2,8", "1,16"):
            model = bench.train(span, "default", settings, args.steps)
            bench.row(f"He {span.replace(',', ' to ')}, {kind}", model)
    for title, preset, settings in (
        ("The last, without the frequency input", "default", "frequency_input=false"),
        ("Or without balanced frequencies", "default", "balanced=false"),
        ("Or with the paper's eigenmode tokens", "small", "randomised=true"),
    ):
        bench.row(title, bench.train("1,16", preset, settings, args.steps))
    bench.row("Anchors alone, untrained", bench.train("1,16", "default", "randomised=true", 0))
    bench.row("CLEAN-SC", ["--method", "clean-sc", "--grid", "64x64"])


if __name__ == "__main__":
    main()
