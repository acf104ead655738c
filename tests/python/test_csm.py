"""The matrices alone."""

import numpy as np
import pytest
import soundfile
import tyto
from scipy.signal import csd
from support import UMA16, noise_recording, save_acoular

pytestmark = pytest.mark.release
RATE = 16000
SAMPLES = noise_recording(UMA16, [(0.1, -0.05, 0.5)], 0.1, hiss=0.02)


def scipys(samples, window, block, overlap):
    """SciPy conjugates its first signal, and gives a density."""
    frequencies, density = csd(
        samples.T[None], samples.T[:, None], RATE, window, block, overlap, detrend=False
    )
    return frequencies, np.moveaxis(density, -1, 0) * RATE / block


def assert_close(matrices, expected):
    assert np.abs(matrices - expected).max() < 1e-5 * np.abs(expected).max()


@pytest.mark.parametrize(
    ("options", "window", "block", "overlap"),
    [
        ({}, np.hanning(1024), 1024, 512),
        ({"block": 250, "window": "rectangular", "overlap": 0}, "boxcar", 250, 0),
    ],
)
def test_all_bins_are_scipys(options, window, block, overlap):
    found = tyto.csm(tyto.Recording(SAMPLES, RATE), **options)
    frequencies, expected = scipys(SAMPLES, window, block, overlap)
    assert found.frequencies == pytest.approx(frequencies)
    assert_close(found.csm, expected)
    assert found.snapshots == (RATE - overlap) // (block - overlap) and not found.pascals


def test_they_are_acoulars_and_map_as_the_recording_does():
    import acoular

    path = save_acoular(SAMPLES, RATE)
    spectra = acoular.PowerSpectra(
        source=acoular.TimeSamples(file=path),
        block_size=128,
        window="Hanning",
        overlap="50%",
        cached=False,
    )
    found = tyto.csm(path, block=128)
    assert found.pascals and found.frequencies == pytest.approx(spectra.fftfreq())
    assert_close(found.csm[1:-1], spectra.csm[1:-1])
    setup = {"array": "uma16", "distance": 0.5, "freq": 2500}
    (source,), (own,) = tyto.map(found, **setup).sources, tyto.map(path, block=128, **setup).sources
    assert (source.x_m, source.level_db) == pytest.approx((own.x_m, own.level_db), rel=0.01)


def test_a_part_of_a_file_and_what_is_refused():
    soundfile.write("in.wav", SAMPLES, RATE, "PCM_24")
    found = tyto.csm(
        "in.wav", block=256, channels=[5, 2], range=(1000, 2000), start=0.25, stop=0.75
    )
    _, expected = scipys(SAMPLES[4000:12000, [5, 2]], np.hanning(256), 256, 128)
    assert found.frequencies[[0, -1]] == pytest.approx([1000, 2000])
    assert_close(found.csm, expected[16:33])
    for options, message in (
        ({"channels": [16]}, "no channel 16"),
        ({"start": 2}, "fewer than one block"),
        ({"range": (9000, 9500)}, "`range` holds none"),
    ):
        with pytest.raises(tyto.TytoError, match=message):
            tyto.csm("in.wav", **options)
