"""Ambisonics and pairs of microphones: each is read as what it is said to be."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile
from scene_support import analysed, bursts, chime, direction, place, save_scene
from scipy.signal import fftconvolve, resample_poly
from support import TETRA, degrees_between, refusal, run, unit

KEMAR = "/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa"  # comes with ffmpeg
TRUTH = (60, 20)


def ambisonics(kind: str, towards=TRUTH) -> np.ndarray:
    x, y, z = unit(*towards)
    gains = {
        "acn": (1, y, z, x),
        "n3d": (1, *np.sqrt(3) * np.array([y, z, x])),
        "fuma": (np.sqrt(0.5), x, y, z),
        "a-format": 0.5 + 0.5 * TETRA @ (x, y, z) / 0.042,
    }[kind]
    return bursts(2)[:, None] * gains


def check_source(scene, towards=TRUTH):
    (entry,) = scene["objects"]
    assert degrees_between(direction(entry), towards) < 10


def azimuths(scene) -> list[float]:
    return sorted(entry["azimuth_deg"] for entry in scene["objects"])


@pytest.mark.parametrize(
    ("kind", "array"), [("acn", "foa"), ("fuma", "fuma"), ("a-format", "a-format")]
)
def test_conventions_of_ambisonics(kind, array):
    scene = analysed(save_scene(ambisonics(kind)), "--array", array)
    check_source(scene)
    assert scene["warnings"] == []
    assert "Nothing is amiss" in run("check", "in.wav", "--array", array).stdout


def test_an_ambisonic_channel_may_fall_silent_while_the_sound_is_in_its_null():
    samples = soundfile.read(save_scene(np.tile(ambisonics("acn"), (2, 1))))[0]
    samples[:20000, 2] *= 1e-3
    assert analysed(save_scene(samples, hiss=0), "--array", "foa")["warnings"] == []
    assert "Nothing is amiss" in run("check", "in.wav", "--array", "foa").stdout
    save_scene(samples * [1, 1, 0, 1], hiss=0)
    assert "dead" in run("check", "in.wav", "--array", "foa").stdout


@pytest.mark.parametrize("towards", [TRUTH, (-100, 50)])
def test_n3d_is_scaled(towards):
    scene = analysed(save_scene(ambisonics("n3d", towards)), "--array", "foa")
    check_source(scene, towards)
    assert "N3D" in scene["warnings"][0]


def test_a_file_that_declares_fuma():
    samples = soundfile.read(save_scene(ambisonics("fuma")))[0]
    soundfile.write("in.amb", samples, 16000, "FLOAT", format="WAVEX")
    pcm, b_format = "0000 1000 8000 00aa00389b71", "2107 d311 8644 c8c1ca000000"
    data = Path("in.amb").read_bytes().replace(bytes.fromhex(pcm), bytes.fromhex(b_format), 1)
    Path("in.amb").write_bytes(data)
    for options in ([], ["--channels", "0,2,3,1"]):
        check_source(analysed("in.amb", "--array", "foa", *options))


@pytest.mark.parametrize(
    ("kind", "given", "right"),
    [("fuma", "foa", "fuma"), ("a-format", "foa", "a-format"), ("acn", "fuma", "foa")],
)
def test_exactly_another_format_is_refused_with_the_right_one(kind, given, right):
    assert f"give --array {right}" in refusal(
        "scene", save_scene(ambisonics(kind)), "--array", given
    )
    assert f"give --array {right}" in run("check", "in.wav", "--array", given).stdout


def test_b_format_that_is_given_as_capsules_is_warned_of():
    (warning,) = analysed(save_scene(ambisonics("acn")), "--array", "a-format")["warnings"]
    assert "does not fit ambisonics in A-format" in warning


def test_a_microphone_whose_dipoles_are_off_is_read_as_named():
    """Its dipoles are 3 dB weak on average, as SN3D's would be, but rise with the frequency."""
    spectrum = np.fft.rfft(ambisonics("fuma", (-120, 10)), axis=0)
    spectrum[:, 1:] *= np.interp(np.arange(16001) / 2, (250, 4000), (0.5, 0.85))[:, None]
    scene = analysed(save_scene(np.fft.irfft(spectrum, axis=0)), "--array", "fuma")
    check_source(scene, (-120, 10))
    assert "--array" not in scene["warnings"][0]


@pytest.mark.release
def test_a_real_orchestra_in_fuma_is_in_front(shared):
    scene = analysed(shared / "measured/orchestra-fuma.flac", "--array", "fuma", "--stop", 4)
    assert abs(max(scene["objects"], key=lambda entry: entry["active_s"])["azimuth_deg"]) < 45
    assert not any("--array" in warning for warning in scene["warnings"])


def on_cardioids(sound, azimuth):
    return sound[:, None] * (1 + np.cos(np.radians([azimuth - 45, azimuth + 45]))) / 2


def test_coincident_cardioids():
    path = save_scene(on_cardioids(bursts(2), 50), on_cardioids(chime(2), -40))
    assert azimuths(analysed(path, "--array", "xy")) == pytest.approx([-40, 50], abs=8)
    assert azimuths(analysed(path, "--array", "xy", "--yaw", 180)) == pytest.approx(
        [-130, 140], abs=8
    )
    (warning,) = analysed(path, "--array", "stereo", "--aperture", 0.1)["warnings"]
    assert "no delays" in warning
    assert "--array xy" in warning


def test_a_sound_in_the_null_of_one_cardioid_leaves_no_channel_dead():
    first, second = np.r_[bursts(1), np.zeros(16000)], np.r_[np.zeros(16000), bursts(1, seed=1)]
    path = save_scene(on_cardioids(first, 135), on_cardioids(second, -70), hiss=1e-5)
    scene = analysed(path, "--array", "xy")
    assert scene["warnings"] == []
    assert azimuths(scene) == pytest.approx([-70, 135], abs=20)


@pytest.mark.parametrize("truth", [(-30, 90), (-60, 10)])
def test_a_measured_dummy_head(truth):
    def at_ears(sound, azimuth):
        with h5py.File(KEMAR) as head:
            nearest = np.argmax(unit(*head["SourcePosition"][:, :2].T) @ unit(azimuth, 0))
            responses = resample_poly(head["Data.IR"][nearest].T, 160, 441)
        return fftconvolve(sound[:, None], responses, axes=0)[: len(sound)]

    path = save_scene(at_ears(chime(2), truth[0]), at_ears(bursts(2), truth[1]), hiss=1e-4)
    scene = analysed(path, "--array", "binaural")
    assert azimuths(scene) == pytest.approx(truth, abs=15)
    assert scene["warnings"] == []


def test_a_pair_a_metre_apart():
    pair = np.array([(0, 0.5, 0), (0, -0.5, 0)])
    path = save_scene(place(bursts(2), 35, 0, pair))
    scene = analysed(path, "--array", "stereo", "--aperture", 1)
    assert azimuths(scene) == pytest.approx([35], abs=6)
    assert scene["warnings"] == []
    assert "to 1.05 m" in refusal("scene", path, "--array", "stereo", "--aperture", 2)


@pytest.mark.parametrize("options", [[], ["--low-latency"]])
def test_silence_on_all_channels_is_said(options):
    scene = analysed(save_scene(np.zeros((16000, 4)), hiss=0), "--array", "tetra", *options)
    assert scene["warnings"] == ["in.wav: all channels are silent"]
