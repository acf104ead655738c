"""Count whisper-base's word errors on two talkers who speak at once, before and after `tyto scene`.

    transcripts.py BUILD SOUNDS

SOUNDS has LibriSpeech clips in female_speech and male_speech. The reference is model-labelled: the
recogniser's own transcript of each dry voice. It needs transformers, which downloads the model.
"""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
import torch
from talk import RATE, Floats, read_voices, record, unit
from timing import parse_folders, print_table, run, tyto_in
from transformers import WhisperForConditionalGeneration, WhisperProcessor

MODEL, LEAST_WORDS, LENGTH = "openai/whisper-base", 2000, 28 * RATE


class Recogniser:
    def __init__(self) -> None:
        self.processor = WhisperProcessor.from_pretrained(MODEL)
        self.model = WhisperForConditionalGeneration.from_pretrained(MODEL)

    @torch.inference_mode()
    def words(self, sounds: list[Floats]) -> list[list[str]]:
        levelled = [0.05 * sound / (sound.std() + 1e-9) for sound in sounds]
        features = self.processor(levelled, sampling_rate=RATE, return_tensors="pt").input_features
        tokens = self.model.generate(features, language="en", max_new_tokens=140)
        texts = self.processor.batch_decode(tokens, skip_special_tokens=True)
        return [re.findall(r"[\w']+", text.lower()) for text in texts]


def word_errors(reference: list[str], heard: list[str]) -> int:
    """The edit distance, but at most every word, so that a recogniser's loop does not decide."""
    row = list(range(len(heard) + 1))
    for done, word in enumerate(reference, 1):
        above, row = row, [done]
        for index, other in enumerate(heard):
            row.append(min(above[index] + (word != other), above[index + 1] + 1, row[-1] + 1))
    return min(row[-1], len(reference))


def separated(tyto: Path, path: Path, directions: Floats) -> dict[str, Floats]:
    """For each talker, the sum of the objects that are nearest to them."""
    out = path.parent / "out"
    run(tyto, "scene", path, "--array", "tetra", "--enhance", "--pad", "--no-report", "-o", out)
    files = {"Objects": np.zeros((2, LENGTH)), "Enhanced": np.zeros((2, LENGTH))}
    for each in json.loads((out / path.stem / "objects.json").read_text())["objects"]:
        talker = (directions @ unit(each["azimuth_deg"], each["elevation_deg"]).T).argmax()
        for name, key in (("Objects", "file"), ("Enhanced", "enhanced_file")):
            files[name][talker] += soundfile.read(out / path.stem / each[key], always_2d=True)[0][
                :, 0
            ]
    return files


def measure(tyto: Path, voices: list[Floats], path: Path) -> None:
    recogniser, rng, words = Recogniser(), np.random.default_rng(0), 0
    errors: Counter[str] = Counter()
    while words < LEAST_WORDS:
        # A seat has several readers in a row, since one has too few words.
        order = rng.permutation(len(voices))
        speech = np.array(
            [
                np.concatenate([voices[i][: LENGTH // 2] for i in order[seat::2]])[:LENGTH]
                for seat in (0, 1)
            ]
        )
        azimuths = rng.uniform(0, 360) + np.array([0, rng.uniform(45, 180)])
        directions = unit(azimuths, rng.uniform(0, 25, 2))
        record(rng, speech, directions, path)
        files = separated(tyto, path, directions)
        texts = recogniser.words(
            [*speech, soundfile.read(path)[0][:, 0], *files["Objects"], *files["Enhanced"]]
        )
        words += len(texts[0]) + len(texts[1])
        for name, heard in (
            ("Mixture", [texts[2]] * 2),
            ("Objects", texts[3:5]),
            ("Enhanced", texts[5:]),
        ):
            errors[name] += sum(map(word_errors, texts[:2], heard))
    rows = [
        [name, str(count), f"{count / errors['Mixture']:.2f}"] for name, count in errors.items()
    ]
    print_table(["Heard", f"Errors in {words} words", "Ratio"], *rows)


if __name__ == "__main__":
    args = parse_folders(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        measure(tyto_in(args.build), read_voices(args.sounds, "libri*"), Path(scratch) / "talk.wav")
