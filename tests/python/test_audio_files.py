"""Audio as recorders and converters really write it, in files and through pipes."""

import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import tyto
from scene_support import bursts, direction, place, save_scene
from support import TYTO, UMA16, degrees_between, noise_recording, refusal, run, save_array

ARRAY = UMA16[:6]
SAMPLES = noise_recording(ARRAY, [(0.1, 0.05, 0.5)], 0.1, seconds=0.8)
MAP = ["--array", "array.csv", "--distance", 0.5, "--freq", 4000, "--band", "third"]
RAW = ["--rate", 16000, "--input-channels", 6, "--sample-format"]


@pytest.fixture(autouse=True)
def recording(in_own_folder):
    save_array(ARRAY)
    soundfile.write("in.wav", SAMPLES, 16000, "PCM_24")


def summary(done) -> tuple:
    case = json.loads(done.stdout)
    case = case["cases"][0] if "cases" in case else case
    source = case["ranking"][0]
    return case["setup"]["duration_s"], source["x_m"], source["y_m"], source["level_db"] / 100


def check_file_and_pipe(data: bytes, *options, warning=""):
    clean = pytest.approx(summary(run("map", "in.wav", *MAP, "--format", "json")), abs=1e-3)
    Path("saved").write_bytes(data)
    done = run("map", "saved", *MAP, *options, "--format", "json")
    assert summary(done) == clean
    assert warning in done.stderr
    assert ("saved is" in done.stderr) == bool(warning)
    piped = {"input": data.decode("latin1"), "encoding": "latin1"}
    assert summary(run("map", "-", *MAP, *options, **piped)) == clean


def encoded(container="WAV", subtype="PCM_24", samples=SAMPLES) -> bytes:
    soundfile.write("encoded", samples, 16000, subtype, format=container)
    return Path("encoded").read_bytes()


@pytest.mark.parametrize("container", ["WAVEX", "RF64", "W64", "CAF", "AIFF", "AU", "FLAC"])
def test_every_container_is_read_from_a_pipe(container):
    check_file_and_pipe(encoded(container))


@pytest.mark.parametrize("container", ["wav", "w64", "caf", "aiff", "au", "flac"])
@pytest.mark.parametrize(
    "command",
    [
        "ffmpeg -v error -i in.wav -f {} -",
        "sox in.wav -t raw - | sox -V1 -t raw -r 16000 -c 6 -b 24 -e signed - -t {} - | cat",
    ],
    ids=["ffmpeg", "sox"],
)
def test_converters_that_cannot_seek(command, container):
    check_file_and_pipe(subprocess.check_output(command.format(container), shell=True))


def with_sizes(data: bytes, audio_bytes: int) -> bytes:
    start = data.index(b"data") + 8
    riff = struct.pack("<I", min(start - 8 + audio_bytes, 2**32 - 1))
    return data[:4] + riff + data[8 : start - 4] + struct.pack("<I", audio_bytes) + data[start:]


def test_a_recorder_that_died_before_its_last_header():
    check_file_and_pipe(with_sizes(encoded(), 18 * 3000), warning="longer than its header")


@pytest.mark.parametrize("counted", [True, False])
def test_chunks_after_the_audio_are_not_audio(counted):
    chunk = (b"abcd" if counted else b"LIST") + struct.pack("<I", 40000) + b"\x7f" * 40000
    data = encoded(subtype="FLOAT") + chunk
    check_file_and_pipe(data[:4] + struct.pack("<I", len(data) - 8) + data[8:] if counted else data)


def test_room_that_a_recorder_reserved_is_not_silence():
    Path("saved").write_bytes(encoded() + bytes(500000))
    assert summary(run("map", "saved", *MAP, "--format", "json"))[0] == 0.8


def test_a_new_header_in_mid_stream():
    first, second = encoded(samples=SAMPLES[:5000]), encoded(samples=SAMPLES[5000:])
    check_file_and_pipe(first + second, warning="longer than its header")
    Path("mixed").write_bytes(first + encoded(subtype="FLOAT"))
    assert "different formats" in refusal("map", "mixed", *MAP)


def test_a_header_is_not_read_as_raw_samples():
    check_file_and_pipe(encoded(), *RAW, "S24_3LE")


@pytest.mark.parametrize("mask", [0xFFFFFFFF, 0xFFFFFF], ids=["sign", "zero"])
def test_alsas_24_bits_in_four_bytes(mask):
    data = (np.round(SAMPLES * 2**23).astype(np.int64) & mask).astype("<u4").tobytes()
    check_file_and_pipe(data, *RAW, "S24_LE")
    fmt = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 6, 16000, 16000 * 24, 24, 24)
    check_file_and_pipe(with_sizes(b"RIFF....WAVE" + fmt + b"data...." + data, 2**31))


@pytest.mark.release
@pytest.mark.parametrize("claimed", [2**31, 2**32 - 1])
def test_a_stream_runs_past_four_gibibytes(claimed):
    data = with_sizes(encoded(subtype="PCM_32"), claimed)
    start, seconds = data.index(b"data") + 8, 11200
    command = [TYTO, "map", "-", *map(str, MAP), "--start", str(seconds)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(data[:start])
        silence = bytes(16000 * 24)
        for _ in range(seconds):
            process.stdin.write(silence)
        source = json.loads(process.communicate(data[start:])[0])["ranking"][0]
    assert seconds * len(silence) > 2**32
    assert (source["x_m"], source["y_m"]) == pytest.approx((0.1, 0.05), abs=0.005)


@pytest.mark.release
def test_a_file_whose_length_wrapped_round():
    data = encoded(subtype="PCM_32")
    start, seconds = data.index(b"data") + 8, 11200
    length = seconds * 16000 * 24 + len(data) - start
    with open("long.wav", "wb") as file:
        file.write(with_sizes(data, length % 2**32)[:start])
        file.seek(start + seconds * 16000 * 24)
        file.write(data[start:] + b"LIST" + struct.pack("<I", 4000) + b"\x7f" * 4000)
    done = run("map", "long.wav", *MAP, "--start", seconds, "--format", "json")
    assert summary(done)[:3] == pytest.approx((0.8, 0.1, 0.05), abs=0.005)


@pytest.mark.parametrize("count", [6, 7, 8])
def test_ogg_in_surround_order_is_refused_with_both_orders(count):
    angles = np.arange(count) * 2 * np.pi / count
    ring = 0.05 * np.c_[np.cos(angles), np.sin(angles), np.zeros(count)]
    save_scene(place(bursts(1.5), 60, 20, ring))
    options = ["--array", save_array(ring), "--format", "json"]

    def error(*arguments):
        found = json.loads(run("scene", *arguments, *options).stdout)["scenes"][0]["objects"][0]
        return degrees_between((direction(found)[0], 0), (60, 0))

    subprocess.run(["ffmpeg", "-v", "error", "-i", "in.wav", "-q", "10", "f.ogg"], check=True)
    subprocess.run(["sox", "in.wav", "-C", "10", "s.ogg"], check=True)
    _, vorbis, plain = (
        part.split()[0] for part in refusal("scene", "f.ogg", *options).split("--channels")
    )
    assert plain == ",".join(map(str, range(count)))
    assert error("f.ogg", "--channels", vorbis) < 5
    assert error("s.ogg") < 5


@pytest.mark.release
def test_python_refuses_numbers_that_it_would_misread():
    options = {"distance": 0.5, "freq": [4000]}
    whole = np.round(SAMPLES * 2**15).astype(np.int64)
    for samples in (whole, whole.tolist()):
        with pytest.raises(tyto.ArgumentError, match="full scale"):
            tyto.map(tyto.Recording(samples, 16000), array=ARRAY, **options)
    for exclude, cause in ((np.arange(6) == 3, "mask"), ([1.5], "whole")):
        with pytest.raises(tyto.ArgumentError, match=cause):
            tyto.map("in.wav", array=tyto.Array(ARRAY, exclude=exclude), **options)
