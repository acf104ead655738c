"""The room simulator, against closed forms and pyroomacoustics, and training on what it writes."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal
from scipy.spatial.distance import cdist
from support import TETRA, as_json, degrees_between, refusal, run, unit


def one_clip(samples):
    Path("clips/click").mkdir(parents=True)
    soundfile.write("clips/click/0.wav", samples, 16000)
    return "clips"


def responses(*options):
    """Each scene's impulse response (samples, channels), and its direction."""
    clips = one_clip(np.r_[np.zeros(100), 0.9, np.zeros(31899)])
    run(
        "simulate",
        "scene",
        "--sounds",
        clips,
        "-o",
        "set",
        "--scenes",
        4,
        "--sources",
        1,
        "--still",
        "--seconds",
        2,
        *options,
    )
    for scene in range(4):
        yield (
            soundfile.read(f"set/images/{scene:04}/source-0.wav")[0],
            unit(*np.loadtxt(f"set/labels/{scene:04}.csv", delimiter=",", ndmin=2)[0, 3:]),
        )


def direct_sound(response):
    arrival = np.argmax(np.abs(response).max(1) > 0.4 * np.abs(response).max())
    return response[arrival - 16 : arrival + 16]


def test_direct_sound_arrives_as_the_label_says():
    errors = []
    for response, towards in responses("--reverberation", 0.1):
        arrivals = signal.resample(direct_sound(response), 32 * 50).argmax(0) / 50
        errors.append(np.ptp(arrivals + TETRA @ towards / 343 * 16000))
    assert np.median(errors) < 0.15


def test_ambisonics_is_acn_sn3d():
    for response, (x, y, z) in responses("--array", "foa", "--reverberation", 0.1):
        direct = direct_sound(response)
        assert direct[:, 0] @ direct / (direct[:, 0] @ direct[:, 0]) == pytest.approx(
            [1, y, z, x], abs=0.05
        )


def test_a_rigid_sphere_shades_its_far_side():
    for response, towards in responses("--baffle", "rigid", "--reverberation", 0.1):
        energy, facing = np.sum(direct_sound(response) ** 2, 0), TETRA @ towards
        assert energy[facing.argmax()] > 1.5 * energy[facing.argmin()]


def coherence(samples):
    """Of the first two channels, every 500 Hz."""
    cross = signal.csd(samples[:, 0], samples[:, 1], nperseg=32, detrend=False)[1]
    return cross.real / np.sqrt(
        signal.welch(samples[:, :2].T, nperseg=32, detrend=False)[1].prod(0)
    )


def late_part(response):
    tail = response[2000:4500]
    return tail / np.sqrt(np.convolve(tail[:, 0] ** 2, np.ones(400), "same"))[:, None]


@pytest.mark.release
def test_reverberation_is_as_long_and_as_diffuse_as_in_pyroomacoustics():
    import pyroomacoustics as pra

    size = (6.5, 6.5, 3.5)
    absorption, order = pra.inverse_sabine(0.4, size)
    room = pra.ShoeBox(size, fs=16000, materials=pra.Material(absorption), max_order=order)
    room.add_microphone_array((TETRA[:2] + np.array([3.1, 3.4, 1.7])).T)
    for source in np.random.default_rng(0).uniform(0.5, np.subtract(size, 0.5), (4, 3)):
        room.add_source(source)
    room.compute_rir()
    theirs = [np.c_[a[:9000], b[:9000]] for a, b in zip(*room.rir, strict=True)]
    ours = [
        response[np.argmax(np.abs(response[:, 0]) > 1e-3) :]
        for response, _ in responses("--reverberation", 0.4)
    ]
    times, tails = [], []
    for side in (ours, theirs):
        times.append(np.mean([pra.experimental.measure_rt60(r[:, 0], 16000, 20) for r in side]))
        tails.append(coherence(np.vstack([late_part(r) for r in side])))
    assert times[0] == pytest.approx(times[1], rel=0.15)
    # Level paths meet the fewest walls, so a shoebox's tail is not quite the diffuse field's sinc.
    assert np.mean(np.abs(tails[0] - tails[1])) < 0.07


def test_noise_is_diffuse_and_at_its_level(sounds):
    run(
        "simulate",
        "scene",
        "--sounds",
        sounds,
        "-o",
        "set",
        "--scenes",
        1,
        "--sources",
        1,
        "--snr",
        10,
        "--seconds",
        2,
    )
    image = soundfile.read("set/images/0000/source-0.wav")[0]
    noise = soundfile.read("set/mix/0000.wav")[0] - image
    frames = np.mean(image[:, 0].reshape(-1, 1600) ** 2, 1)
    assert 10 * np.log10(
        frames[frames > frames.max() / 100].mean() / noise[:, 0].var()
    ) == pytest.approx(10, abs=0.3)
    diffuse = np.sinc(2 * 500 * np.arange(17) * cdist(TETRA, TETRA)[0, 1] / 343)
    assert np.mean(np.abs(coherence(noise) - diffuse)) < 0.04


def test_seed_classes_and_movement(sounds):
    for folder, threads in (("a", 1), ("b", 2)):
        run(
            "simulate",
            "scene",
            "--sounds",
            sounds,
            "-o",
            folder,
            "--scenes",
            3,
            "--sources",
            4,
            "--threads",
            threads,
        )
    assert np.array_equal(soundfile.read("a/mix/0002.wav")[0], soundfile.read("b/mix/0002.wav")[0])
    rows = np.loadtxt("a/labels/0002.csv", delimiter=",")
    assert set(rows[:, 1]) <= {10, 11, 12}
    assert (
        max(
            degrees_between(rows[rows[:, 2] == s][0, 3:], rows[rows[:, 2] == s][:, 3:].T).max()
            for s in range(4)
        )
        > 5
    )
    assert "already holds scenes" in refusal("simulate", "scene", "--sounds", sounds, "-o", "a")


SHORT = ["--steps", 2, "--batch", 2, "--validation-cases", 1, "--array", "tetra"]
TINY = "frames=10,width=16,blocks=1,heads=1,head_width=8,mamba_width=16,mamba_state=8,hidden=16"
TINY += ",class_width=4,direction_width=4"


@pytest.mark.parametrize("preset", ["default", "paper", "seldnet"])
@pytest.mark.parametrize("with_images", [True, False])
def test_every_design_trains_on_files_and_runs(sounds, preset, with_images):
    run("simulate", "scene", "--sounds", sounds, "-o", "set", "--scenes", 2, "--seconds", 1.5)
    if not with_images:
        shutil.rmtree("set/images")
    run("train", "scene", "--data", "set", "--preset", preset, "--set", TINY, *SHORT, "-o", "run")
    run(
        "scene",
        "set/mix/0000.wav",
        "--array",
        "tetra",
        "--model",
        "run/model.safetensors",
        "-o",
        "out",
    )
    assert len(soundfile.read("out/0000/residual.wav")[0]) == 24000
    assert as_json("score", "scene", "set", "out")["files"] == 2
    if preset != "default":
        assert "another array" in refusal(
            "scene", "set/mix/0000.wav", "--array", "foa", "--model", "run/model.safetensors"
        )


def test_shipped_model_learns_new_classes(sounds):
    for old, new in (("bell", "=zither"), ("knock", "door"), ("water_tap", "<b>ash")):
        shutil.copytree(sounds / old, f"own/{new}")
    run(
        "train",
        "scene",
        "--sounds",
        "own",
        "--from",
        "shipped",
        "--set",
        "frames=10",
        *SHORT,
        "-o",
        "run",
    )
    run(
        "simulate",
        "scene",
        "--sounds",
        "own",
        "-o",
        "set",
        "--scenes",
        1,
        "--sources",
        1,
        "--seconds",
        1,
    )
    scene = as_json(
        "scene",
        "set/mix/0000.wav",
        "--array",
        "tetra",
        "--model",
        "run/model.safetensors",
        "-o",
        "out",
    )["scenes"][0]
    assert (
        scene["classes"]
        == ["door", "<b>ash", "=zither"]
        == Path("set/classes.txt").read_text().split()
    )
    assert scene["objects"]
    assert "<b>" not in Path("out/0000/report.html").read_text()


def test_a_missing_image_ends_the_training_by_name(sounds):
    run(
        "simulate",
        "scene",
        "--sounds",
        sounds,
        "-o",
        "set",
        "--scenes",
        1,
        "--seconds",
        1,
        "--sources",
        1,
    )
    Path("set/images/0000/source-0.wav").unlink()
    assert "source-0.wav: No such file" in refusal(
        "train", "scene", "--data", "set", "--set", TINY, *SHORT, "-o", "run"
    )
