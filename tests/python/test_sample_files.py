"""Samples as MATLAB, NumPy, measuring systems and cameras write them."""

import ctypes
import os
import re
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path

import h5py
import nptdms
import numpy as np
import pandas as pd
import pytest
import pyuff
import soundfile
import tyto
from scene_support import bursts, place
from scipy.io import savemat
from support import TYTO, UMA16, as_json, mapped, noise_recording, refusal, run, save_array
from tyto import _native

RATE = 48000
SAMPLES = noise_recording(UMA16, [(0.15, 0.1, 0.5)], 0.1, RATE, seconds=0.125)
TIMES = np.arange(len(SAMPLES)) / RATE
NAMES = [f"mic{i + 1}" for i in range(16)]
MAP = ["--array", "uma16", "--distance", 0.5, "--freq", 4000, "--band", "third", "--block", 256]
SPL = 93.9794  # of 1 Pa


def figures(*arguments) -> list[float]:
    (row,) = mapped(*arguments, *MAP)
    return [row["x_m"], row["y_m"], row["z_m"], row["level_db"] / 100]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "clean.wav"
    soundfile.write(path, SAMPLES, RATE, "FLOAT")
    found = figures(path)
    assert found[:3] == pytest.approx([0.15, 0.1, 0.5], abs=2e-3)
    return lambda gain_db=0: pytest.approx([*found[:3], found[3] + gain_db / 100], abs=5e-5)


def matlab(variables, **options) -> str:
    savemat("in.mat", variables, **options)
    return "in.mat"


def matlab_73(variables) -> str:
    """HDF5 behind a header, with each array's axes reversed."""
    with h5py.File("in.mat", "w", userblock_size=512) as file:
        for name, value in variables.items():
            file.create_dataset(name, data=np.atleast_2d(value).T, compression="gzip")
        file["#refs#/a"] = np.zeros((2, 2000))
    with open("in.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return "in.mat"


def archive(variables, save=np.savez) -> str:
    save("in.npz", **variables)
    return "in.npz"


def hdf5(variables, **options) -> str:
    with h5py.File("in.h5", "w", **options) as file:
        for name, value in variables.items():
            holder, _, attribute = name.partition("@")
            if attribute:
                file[holder].attrs[attribute] = value
            else:
                file.create_dataset(
                    name, data=value, compression="gzip" if np.ndim(value) else None
                )
    return "in.h5"


def text(rows, header="", fmt="%.7g", **options) -> str:
    np.savetxt("in.txt", rows, fmt, header=header, **options)
    return "in.txt"


def frame(columns, **options) -> str:
    pd.DataFrame(columns).to_csv("in.csv", **options)
    return "in.csv"


def universal(binary=0, unit="Pa", times=TIMES, further=(), **fields) -> str:
    sets = [
        {
            "type": 58,
            "binary": binary,
            "func_type": 1,
            "id1": name,
            "rsp_node": 1,
            "rsp_dir": 1,
            "ref_node": 0,
            "ref_dir": 0,
            "abscissa_spacing": 1,
            "abscissa_spec_data_type": 17,
            "ordinate_spec_data_type": 15,
            "orddenom_spec_data_type": 0,
            "ordinate_axis_units_lab": unit,
            "x": times[: len(values)],
            "data": values,
        }
        | fields
        for name, values in [*zip(NAMES, SAMPLES.T, strict=True), *further]
    ]
    spectrum = sets[0] | {"func_type": 2, "abscissa_spec_data_type": 18, "data": 2 * SAMPLES[:, 0]}
    Path("in.uff").unlink(missing_ok=True)
    pyuff.UFF("in.uff").write_sets([spectrum, *sets], "add")
    return "in.uff"


VECTORS = dict(sorted(zip(NAMES, SAMPLES.T, strict=True)))
COLUMNS = dict(zip(NAMES, SAMPLES.T, strict=True))
COUNTS = np.round(SAMPLES * 2**31).astype(np.int32)
WITH_RATE = {
    "rows": lambda: matlab({"data": SAMPLES.T, "fs": 48000.0}),
    "compressed": lambda: matlab({"data": SAMPLES, "Fs": 48000}, do_compression=True),
    "version 4": lambda: matlab({"SampleRate": 48000.0, "y": SAMPLES}, format="4"),
    "version 7.3": lambda: matlab_73({"take/data": SAMPLES, "take/fs": 48000.0}),
    "structure": lambda: matlab(
        {"take": {"note": "fan", "p": SAMPLES, "xyz": UMA16, "info": {"dt": 1 / RATE}}},
        do_compression=True,
    ),
    "cells": lambda: matlab({"p": np.array([*SAMPLES.T, None], object)[:-1], "t": TIMES}),
    "vectors": lambda: matlab(VECTORS | {"sampling_rate": RATE}),
    "integers": lambda: matlab({"x": COUNTS, "fs": np.uint16(RATE)}),
    "npz": lambda: archive({"audio": SAMPLES.T, "sr": RATE, "mics": UMA16, "note": "fan"}),
    "compressed npz": lambda: archive({"x": SAMPLES, "time_ms": 1e3 * TIMES}, np.savez_compressed),
    "hdf5": lambda: hdf5({"run/p": SAMPLES[None], "run@sample_rate": RATE, "/@fs": 1000}),
    "pandas": lambda: frame({"time": TIMES} | COLUMNS),
    "sorted columns": lambda: frame(VECTORS | {"Time (ms)": 1e3 * TIMES}, index=False),
    "spreadsheet": lambda: frame({"Zeit [s]": TIMES} | COLUMNS, sep=";", decimal=",", index=False),
    "rounded times": lambda: text(np.c_[TIMES, SAMPLES], " ".join(["t", *NAMES]), "%.6f"),
    "titles": lambda: text(SAMPLES, "Fan, 3 May\nSample rate: 48 kHz", delimiter=","),
    "uff in volts": lambda: universal(unit="V"),
}


@pytest.mark.parametrize("kind", WITH_RATE)
def test_files_that_state_their_rate(kind, clean):
    assert figures(WITH_RATE[kind]()) == clean()


def array(values) -> str:
    np.save("in.npy", values)
    return "in.npy"


WITHOUT_RATE = {
    "npy": lambda: array(SAMPLES),
    "fortran": lambda: array(np.asfortranarray(SAMPLES, ">f4")),
    "unsigned rows": lambda: array((COUNTS.T.astype(np.int64) + 2**31).astype(np.uint32, "C")),
    "matlab": lambda: matlab({"data": SAMPLES.T, "f": 1000.0}),
    "another take's": lambda: hdf5({"p": SAMPLES, "tacho": SAMPLES[:, 0], "tacho@fs": 1000}),
    "table": lambda: text(SAMPLES, delimiter="\t"),
    "table by rows": lambda: text(SAMPLES.T),
    "unnamed times": lambda: text(np.c_[TIMES, SAMPLES]),
    "numbered columns": lambda: text(SAMPLES, " ".join(map(str, range(1, 17))), comments=""),
    "thousands": lambda: text(SAMPLES, "fs = 48,000"),
}


@pytest.mark.parametrize("kind", WITHOUT_RATE)
def test_a_rate_is_never_guessed(kind, clean):
    path = WITHOUT_RATE[kind]()
    assert "states no usable sample rate: give --rate" in refusal("map", path, *MAP)
    assert figures(path, "--rate", RATE) == clean()


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: matlab({"x": SAMPLES, "fs": 44100, "rate": RATE}), "two sample rates"),
        (lambda: frame({"time": 1e3 * TIMES} | COLUMNS), "name its unit"),
        (lambda: frame({"time": TIMES + (TIMES > 0.1) / RATE} | COLUMNS), "near sample 480"),
    ],
)
def test_a_rate_in_doubt_is_asked_for(write, cause, clean):
    assert cause in refusal("map", write(), *MAP)
    assert figures(write(), "--rate", RATE) == clean()


@pytest.mark.parametrize(
    "write",
    [
        universal,
        lambda: universal(binary=1),
        lambda: universal(abscissa_spacing=0),
        lambda: universal(binary=1, times=1e3 * TIMES, abscissa_axis_units_lab="ms"),
        lambda: frame({"t (s)": TIMES} | {f"{k} (Pa)": v for k, v in COLUMNS.items()}),
    ],
)
def test_pascals_where_the_file_says_so(write, clean):
    assert figures(write()) == clean(SPL)


def test_floats_may_be_volts(clean):
    Path("volts.csv").write_text("sensitivity (mV/Pa)\n" + "100\n" * 16)
    assert figures(WITH_RATE["rows"](), "--calibration", "volts.csv") == clean(SPL + 20)


@pytest.mark.parametrize("write", [matlab, matlab_73, archive, hdf5])
def test_the_variable_is_asked_for_where_two_could_be_it(write, clean):
    path = write({"quiet": SAMPLES / 10, "loud": SAMPLES, "fs": 48000.0})
    said = refusal("map", path, *MAP)
    assert "loud (6000 x 16)" in said and "quiet (6000 x 16)" in said and "--variable" in said
    assert figures(path, "--variable", "quiet") == clean(-20)
    assert "it holds" in refusal("map", path, *MAP, "--variable", "other")


def test_a_pattern_picks_the_channels(clean):
    path = matlab(VECTORS | {"trigger": SAMPLES[:, 0], "fs": RATE})
    assert "--variable mic*" in refusal("map", path, *MAP)
    assert figures(path, "--variable", "mic*") == clean()
    path = universal(further=[("tacho", SAMPLES[:100, 0])])
    assert "tacho (100)" in refusal("map", path, *MAP)
    assert figures(path, "--variable", "mic*") == clean(SPL)


def test_each_take_of_a_file_has_its_own_rate_results_and_sound(clean):
    path = matlab({"a": {"p": SAMPLES[::2], "fs": RATE / 2}, "b": {"p": SAMPLES, "fs": RATE}})
    assert figures(path, "--variable", "b.p") == clean()
    for name, rate in (("a.p", RATE / 2), ("b.p", RATE)):
        run("map", path, *MAP, "--variable", name, "-o", "out", "--listen", "0.15,0.1")
        assert soundfile.info("out/listen-0-1.wav").samplerate == rate
    assert Path("out/earlier-1/sources.csv").exists()


def test_a_background_is_read_as_the_input_is(clean):
    np.save("hiss.npy", 1e-3 * np.random.default_rng(1).normal(size=SAMPLES.shape))
    found = figures(array(SAMPLES), "--rate", RATE, "--background", "hiss.npy")
    assert found[:3] == pytest.approx([0.15, 0.1, 0.5], abs=2e-3)


def cut(path) -> str:
    os.truncate(path, os.path.getsize(path) * 2 // 3)
    return path


def spoil(path) -> str:
    with open(path, "r+b") as file:
        file.seek(os.path.getsize(path) // 2)
        file.write(bytes(64))
    return path


def workbook() -> str:
    with zipfile.ZipFile("in.xlsx", "w") as file:
        file.writestr("xl/workbook.xml", "<workbook/>")
    return "in.xlsx"


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: cut(matlab({"fs": RATE, "x": SAMPLES})), "cut short"),
        (lambda: cut(matlab({"fs": 48e3, "x": SAMPLES}, format="4")), "cut short"),
        (lambda: spoil(WITH_RATE["compressed"]()), "damaged"),
        (lambda: cut(array(SAMPLES)), "cut short"),
        (lambda: cut(WITH_RATE["npz"]()), "cut short"),
        (lambda: spoil(WITH_RATE["npz"]()), "damaged"),
        (lambda: cut(universal()), "missing"),
        (lambda: cut(universal(binary=1)), "cut short"),
        (lambda: matlab({"x": SAMPLES + 1j, "fs": RATE}), "x (which is complex)"),
        (lambda: array(SAMPLES.reshape(2, -1, 16)), "more than two axes"),
        (lambda: array(np.array({"x": 1})), "pickled"),
        (lambda: array(np.zeros((1100, 1025), np.int8)), "1 to 1024"),
        (lambda: text(np.where(np.arange(16) == 5, np.nan, SAMPLES)), '"nan" in column 6'),
        (lambda: frame(COLUMNS | {"mic6": np.nan}), "column 7"),
        (lambda: frame(COLUMNS, encoding="utf-16"), "UTF-8"),
        (
            lambda: frame({k: [f"{n:,.0f}" for n in 2**15 * v] for k, v in COLUMNS.items()}),
            "separator of thousands",
        ),
        (workbook, "save it as CSV"),
    ],
)
def test_a_file_that_cannot_be_read_names_its_cause(write, cause):
    assert cause in refusal("map", write(), *MAP, "--rate", RATE)


def test_matlab_from_a_pipe_is_not_taken_for_audio():
    with open(WITH_RATE["rows"](), "rb") as file:
        assert "is a MATLAB file" in refusal("map", "-", *MAP, stdin=file)
    with subprocess.Popen(["cat", "in.mat"], stdout=subprocess.PIPE) as pipe:
        assert "is a MATLAB file" in refusal("map", "-", *MAP, stdin=pipe.stdout)


def test_tdms_is_named_with_a_conversion_that_works(clean):
    with nptdms.TdmsWriter("in.tdms") as file:
        file.write_segment([nptdms.ChannelObject("take", *pair) for pair in COLUMNS.items()])
    said = refusal("map", "in.tdms", *MAP)
    assert "TDMS" in said
    eval(
        re.search(r"numpy\.save.*\]\)", said)[0], {"numpy": np, "nptdms": nptdms, "PATH": "in.tdms"}
    )
    assert figures("samples.npy", "--rate", RATE) == clean()


@pytest.mark.parametrize("name", ["time_data", "samples"])
def test_hdf5_that_is_newer_than_the_library(name):
    path = hdf5({name: SAMPLES, f"{name}@sample_freq": RATE}, libver="latest")
    said = subprocess.run(
        [TYTO, "map", path, *map(str, MAP)], capture_output=True, text=True, check=False
    )
    if said.returncode == 0:  # The library is as new as h5py's.
        assert figures(path)[:3] == pytest.approx([0.15, 0.1, 0.5], abs=2e-3)
    else:
        assert "newer than the library" in said.stderr


def test_no_array_is_read_from_another_file():
    hdf5({"p": SAMPLES, "fs": RATE})
    with h5py.File("links.h5", "w") as file:
        file["p"] = h5py.ExternalLink("in.h5", "p")
        file["soft"] = h5py.SoftLink("/p")
    for name in ("p", "soft"):
        assert "holds nothing" in refusal("map", "links.h5", *MAP, "--variable", name)


def test_the_limit_of_channels_is_named():
    Path("in.raw").write_bytes(bytes(100000))
    raw = ["--sample-format", "s16", "--rate", RATE, "--input-channels", 1025]
    assert "--input-channels must be between 1 and 1024" in refusal(
        "map", "in.raw", *MAP, *raw, status=2
    )


def ffmpeg(*arguments) -> str:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)
    return arguments[-1]


PICTURE = ["-f", "lavfi", "-i", "color=s=16x16:d=0.2"]


@pytest.fixture
def source():
    soundfile.write("in.wav", SAMPLES, RATE, "FLOAT")
    return ["-i", "in.wav"]


@pytest.mark.parametrize(
    "encoding",
    [
        [*PICTURE, "-c:a", "pcm_s24le", "-c:v", "mjpeg", "out.mov"],
        ["-c:a", "pcm_f32le", "out.mka"],
        ["out.wv"],
        ["-sample_fmt", "s32p", "-bits_per_raw_sample", 24, "out.wv"],
        [*PICTURE, "-c:a", "pcm_s24le", "out.avi"],
    ],
)
def test_containers_through_ffmpeg(encoding, source, clean):
    odd = "-concat:a b|$(c);'.bin"
    shutil.move(ffmpeg(*source, *encoding), odd)
    assert figures(f"./{odd}") == clean()


def test_a_mono_track_for_each_microphone_or_one_beside_the_mix(source, clean):
    split = ";".join(f"[0:a]pan=mono|c0=c{i}[c{i}]" for i in range(16))
    tracks = [word for i in range(16) for word in ("-map", f"[c{i}]")]
    assert (
        figures(ffmpeg(*source, "-filter_complex", split, *tracks, "-c:a", "pcm_s24le", "a.mov"))
        == clean()
    )
    soundfile.write("mix.wav", SAMPLES[:, :2], RATE)
    both = ["-map", 0, "-map", 1, "-c:a", "pcm_f32le"]
    assert figures(ffmpeg("-i", "mix.wav", *source, *both, "b.mka")) == clean()
    soundfile.write("quiet.wav", SAMPLES / 10, RATE, "FLOAT")
    twice = ffmpeg(*source, "-i", "quiet.wav", *both, "c.mka")
    assert "2 sound tracks" in refusal("map", twice, *MAP)
    assert figures(twice, "--variable", 1) == clean(-20)


@pytest.mark.parametrize(
    ("count", "encoding"), [(4, "aac in.m4a"), (6, "flac in.mka"), (8, "pcm_s24le in.mov")]
)
def test_channels_keep_their_order_under_the_names_of_loudspeakers(count, encoding):
    levels = 10 ** (-np.arange(count) / 10)
    soundfile.write("in.wav", np.outer(0.5 * np.sin(np.arange(32000) / 30), levels), 16000)
    path = ffmpeg("-i", "in.wav", "-c:a", *encoding.split())
    found = as_json("check", path, "--array", save_array(UMA16[:count]))["channels"]
    steps = np.diff([channel["level_db"] for channel in found])
    assert steps == pytest.approx(-2, abs=0.7)


def test_what_ffmpeg_cannot_do(source):
    assert "no sound track" in refusal("map", ffmpeg(*PICTURE, "-c:v", "mjpeg", "a.mov"), *MAP)
    assert "moov atom" in refusal("map", cut(ffmpeg(*source, "-c:a", "pcm_s16le", "b.mov")), *MAP)
    without = os.environ | {"PATH": str(Path.cwd())}
    assert "install ffmpeg" in refusal(
        "map", ffmpeg(*source, "-c:a", "pcm_s16le", "c.mka"), *MAP, env=without
    )
    Path("list.mp4").write_text("ffconcat version 1.0\nfile in.wav\n")
    refusal("map", "list.mp4", *MAP)


def test_scenes_and_checks_read_them_too():
    samples = place(bursts(2), 60, 20)
    soundfile.write("in.wav", samples, 16000, "FLOAT")
    paths = [
        "in.wav",
        matlab({"x": samples.T, "fs": 16000}),
        ffmpeg("-i", "in.wav", "-c:a", "aac", "-b:a", "384k", "in.m4a"),
    ]
    scenes = as_json("scene", *paths, "--array", "tetra", "--threads", 1)["scenes"]
    assert scenes[1]["objects"] == scenes[0]["objects"] != []
    assert scenes[2]["objects"][0]["azimuth_deg"] == pytest.approx(60, abs=5)
    assert len(as_json("check", paths[1], "--array", "tetra")["channels"]) == 4


@pytest.mark.release
def test_python_reads_them_too(source):
    setup = {"array": "uma16", "distance": 0.5, "freq": 4000, "band": "third", "block": 256}
    path = archive({"a": SAMPLES, "b": SAMPLES[:, ::-1]})
    with pytest.raises(tyto.InputError, match="name one with `variable`"):
        tyto.map(path, **setup)
    with pytest.raises(tyto.InputError, match="give `rate`"):
        tyto.map(path, variable="a", **setup)
    for found in (
        tyto.map(path, variable="a", rate=RATE, **setup),
        tyto.map(ffmpeg(*source, "-c:a", "pcm_s16le", "in.mov"), **setup),
    ):
        assert (found.ranking[0].x_m, found.ranking[0].y_m) == pytest.approx((0.15, 0.1), abs=2e-3)
    assert len(tyto.check(path, array="uma16", variable="a", rate=RATE // 4)["channels"]) == 16


@pytest.mark.release
def test_the_library_starts_no_program_by_itself(source):
    library, result = _native.library(), ctypes.c_void_p()
    context = library.tyto_context_create()
    given = _native.Input(path=ffmpeg(*source, "-c:a", "pcm_s16le", "in.mov").encode())
    options = library.tyto_options_create(context, _native.table("map"))
    assert library.tyto_map_inputs(context, given, 1, options, result) != 0
    assert b"tyto_context_on_program" in library.tyto_context_error(context)
    library.tyto_context_destroy(context)


def test_version_4_from_a_big_endian_machine(clean):
    with open("in.mat", "wb") as file:
        for name, values in ((b"fs\0", np.array([[48e3]])), (b"x\0", SAMPLES)):
            file.write(struct.pack(">5i", 1000, *values.shape, 0, len(name)) + name)
            file.write(values.astype(">f8").tobytes("F"))
    assert figures("in.mat") == clean()
