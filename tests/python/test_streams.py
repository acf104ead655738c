"""Standard input."""

import io
import json
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scene_support import bursts, direction, place, save_scene
from support import TYTO, UMA16, degrees_between, noise_recording, run

MAP = ["map", "-", "--array", "uma16", "--distance", 0.5, "--freq", 2500]
RAW = ["--sample-format", "s16", "--rate", 16000, "--input-channels"]
SAMPLES = noise_recording(UMA16, [(0.1, -0.05, 0.5)], 0.1, seconds=2.2)


def as_raw(samples):
    return np.round(32768 * samples).astype("<i2").tobytes()


def start(*arguments):
    return subprocess.Popen(
        [TYTO, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


def send(process, samples):
    process.stdin.write(as_raw(samples))
    process.stdin.flush()


def test_a_piped_file_gives_the_files_result():
    soundfile.write("in.wav", SAMPLES, 16000)
    piped = run(
        *MAP,
        "--format",
        "csv",
        input=Path("in.wav").read_bytes().decode("latin1"),
        encoding="latin1",
    )
    assert piped.stdout == run("map", "in.wav", *MAP[2:], "--format", "csv").stdout


def piped_wav(claimed):
    file = io.BytesIO()
    soundfile.write(file, SAMPLES, 16000, format="WAV")
    data = bytearray(file.getvalue())
    data[4:8] = data[40:44] = struct.pack("<I", claimed)
    return {"input": data.decode("latin1"), "encoding": "latin1"}


@pytest.mark.parametrize("claimed", [0, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_recorders_header_need_not_know_the_length(claimed):
    done = run(*MAP, **piped_wav(claimed))
    assert [json.loads(line)["setup"]["start_s"] for line in done.stdout.splitlines()] == [0, 1, 2]
    assert done.stderr == ""


def test_each_seconds_map_comes_one_block_after_that_second():
    with start(*MAP, *RAW, 16) as process:
        send(process, SAMPLES[:1024])
        for second in range(2):
            send(process, SAMPLES[1024:][16000 * second : 16000 * (second + 1)])
            line = json.loads(process.stdout.readline())
            (source,) = line["bands"][0]["sources"]
            assert (line["type"], line["case"]) == ("map", second)
            assert (source["x_m"], source["y_m"]) == pytest.approx((0.1, -0.05), abs=0.002)
        assert json.loads(process.communicate()[0])["case"] == 2
    assert process.returncode == 0


def test_scene_gives_directions_within_half_a_second_and_saves_on_ctrl_c():
    samples = soundfile.read(save_scene(place(bursts(4), 60)))[0]
    with start("scene", "-", "--array", "tetra", "-o", "out", *RAW, 4) as process:
        send(process, samples[:8000])
        hint = json.loads(process.stdout.readline())
        assert degrees_between(direction(hint["directions"][0]), (60, 0)) < 12
        send(process, samples[8000:])
        while (line := json.loads(process.stdout.readline()))["type"] != "event":
            pass
        assert line["id"] == 1
        process.send_signal(signal.SIGINT)
        last = json.loads(process.stdout.readlines()[-1])
        assert process.wait() == 0
    assert (last["type"], last["id"]) == ("object", 1)
    assert soundfile.info("out/input/residual.wav").frames == len(samples)
