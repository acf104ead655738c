"""The Python package."""

import ctypes
import signal
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile
import tyto
from scene_support import bursts, place, save_scene, snr_db
from support import ROOT, TETRA, UMA16, as_json, degrees_between, noise_recording, run, save_acoular
from tyto import _native

pytestmark = pytest.mark.release
SAMPLES = noise_recording(UMA16, [(0.1, -0.05, 0.5)], 0.1)
SETUP = {"distance": 0.5, "freq": 2500}


def test_layouts_are_those_of_the_compiler():
    claims = ["#include <tyto/tyto.h>"]
    for layout in vars(_native).values():
        if isinstance(layout, type) and hasattr(layout, "_fields_"):
            kind = layout.__name__
            claims.append(f'_Static_assert(sizeof({kind}) == {ctypes.sizeof(layout)}, "");')
            for name, _ in layout._fields_:
                member = getattr(layout, name)
                claims.append(f'_Static_assert(offsetof({kind}, {name}) == {member.offset}, "");')
                claims.append(f'_Static_assert(sizeof(({kind} *)0)->{name} == {member.size}, "");')
    assert len(claims) > 100
    for kind in _native.OptionType:
        claims.append(f'_Static_assert(TYTO_OPTION_{kind.name} == {kind.value}, "");')
    compiler = ["cc", "-fsyntax-only", "-xc", "-", "-I", ROOT / "include"]
    subprocess.run(compiler, input="\n".join(claims), text=True, check=True)


def test_a_path_gives_the_commands_document_and_files():
    path = Path(save_acoular(SAMPLES, 16000))
    result = tyto.map(path, array="uma16", sums={"right": (0, 1, -1, 1)}, output="out", **SETUP)
    options = ["--array", "uma16", "--distance", 0.5, "--freq", 2500, "--sum", "right=0,1,-1,1"]
    assert result.document == as_json("map", path, *options, "-o", "other")
    assert Path("out/sources.csv").read_text() == Path("other/sources.csv").read_text()


def test_ranking_and_echoes_are_typed():
    direct = noise_recording(UMA16, [(0.1, -0.05, 0.5)], 0.1, seconds=2)
    image = noise_recording(UMA16, [(0.1, -1.55, 0.5)], 0.04, seconds=2, hiss=0)
    recording = tyto.Recording(direct + np.roll(image, 52, 0), 16000, pascals=True)
    result = tyto.map(recording, array="uma16", distance=0.5, range=(2500, 4000))
    (loudest,), (echo,) = result.ranking, result.echoes
    assert {row.source for row in result.sources} == {loudest.source, echo.source} == {1}
    assert loudest.power == pytest.approx(sum(row.power for row in result.sources))
    assert loudest.sound_power_db == pytest.approx(loudest.level_db + 5.0, abs=0.2)
    assert echo.delay_s == pytest.approx(52 / 16000 + 0.06 / 343, abs=2e-4)  # at the centre


@pytest.mark.parametrize(
    "samples", [SAMPLES, np.asfortranarray(SAMPLES), np.int16(32768 * SAMPLES)]
)
@pytest.mark.parametrize("array", [UMA16, UMA16.T])
def test_samples_in_any_layout(samples, array):
    (source,) = tyto.map(
        tyto.Recording(samples, 16000), array=array, band="octave", **SETUP
    ).sources
    assert (source.x_m, source.y_m, source.level_unit) == (
        pytest.approx(0.1, abs=0.002),
        pytest.approx(-0.05, abs=0.002),
        "dBFS",
    )
    assert source.level_db == pytest.approx(-20 + 10 * np.log10(1414 / 8000), abs=0.7)


def test_acoulars_objects_go_in_as_they_are():
    import acoular

    path = save_acoular(SAMPLES, 16000)
    spectra = acoular.PowerSpectra(
        source=acoular.TimeSamples(file=path),
        block_size=256,
        window="Hanning",
        overlap="50%",
        cached=False,
    )
    array = acoular.MicGeom(pos_total=UMA16.T).pos
    (source,) = tyto.map(
        tyto.Matrices(spectra.csm, spectra.fftfreq()), array=array, **SETUP
    ).sources
    (own,) = tyto.map(path, array="uma16", block=256, **SETUP).sources
    assert (source.x_m, source.y_m) == pytest.approx((0.1, -0.05), abs=0.002)
    assert source.level_db == pytest.approx(own.level_db, abs=0.05)


def test_scene_gives_audio_and_tracks():
    samples = soundfile.read(save_scene(place(np.r_[np.zeros(16000), bursts(2)], 60, 20)))[0]
    result = tyto.scene(tyto.Recording(samples, 16000), array=TETRA)
    (found,) = result.objects
    assert np.median(degrees_between(found.track[:, 1:].T, (60, 20))) < 8
    assert found.track[0, 0] == pytest.approx(1, abs=0.11)
    result.residual[found.start_sample :][: len(found.audio)] += found.audio
    assert snr_db(samples, result.residual) > 100
    assert tyto.scene("in.wav", array="tetra", audio=False).objects[0].audio is None


def test_errors_are_exceptions_and_warnings_are_warnings():
    with pytest.raises(tyto.InputError, match=r"absent\.wav"):
        tyto.map("absent.wav", array="uma16", **SETUP)
    with pytest.raises(ValueError, match="clean-sc"):
        tyto.map("absent.wav", method="best")
    with pytest.raises(ValueError, match=r"\(samples, channels\)"):
        tyto.scene(tyto.Recording(SAMPLES.T, 16000), array="tetra")
    with pytest.raises(ValueError, match="rows or the columns"):
        tyto.scene("absent.wav", array=TETRA[:3])
    with pytest.raises(TypeError, match="Recording"):
        tyto.map(SAMPLES)
    faulty = tyto.Recording(SAMPLES * (np.arange(16) != 3), 16000)
    with pytest.warns(tyto.TytoWarning, match="channel 3"):
        tyto.map(faulty, array="uma16", **SETUP)
    assert len(tyto.map(faulty, array=tyto.Array("uma16", exclude=[3]), **SETUP).sources) == 1
    assert tyto.check(faulty, array="uma16")["channels"][3]["fault"] == "dead"


def test_ctrl_c_cancels_a_call():
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    main = threading.main_thread().ident
    threading.Timer(0.2, signal.pthread_kill, [main, signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        tyto.simulate_dataset("cases.h5", cases=100000, array="uma16")
    assert not list(Path().iterdir())


def test_simulation_and_scoring(sounds):
    tyto.simulate_recording("time.h5", [(0.2, 0.1, 70, 2000)], seconds=0.5, rate=16000)
    (source,) = tyto.map("time.h5", freq=2000, band="third").sources
    assert (source.x_m, source.level_db) == pytest.approx((0.2, 70), rel=0.01)
    tyto.simulate_dataset("cases.h5", cases=4, he=8)
    tyto.map("cases.h5", output="mapped", report=False)
    assert tyto.score_map("cases.h5", "mapped/sources.csv")["bands"][0]["loss"] < 0.05
    tyto.simulate_scenes("set", sounds=sounds, scenes=1, sources=(2, 2), seconds=2)
    tyto.scene("set/mix/0000.wav", array="tetra", output="heard", report=False)
    assert tyto.score_scene("set", "heard") == as_json("score", "scene", "set", "heard")


def test_tables_are_the_csv_files_and_results_show_themselves():
    import pandas

    result = tyto.map(Path(save_acoular(SAMPLES, 16000)), array="uma16", output="out", **SETUP)
    for rows, name in ((result, "sources"), (result.ranking, "ranking")):
        table, written = rows.to_pandas(), pandas.read_csv(f"out/{name}.csv")
        assert list(table) == list(written)
        for column in written.select_dtypes("number"):
            assert np.allclose(
                table[column].astype(float), written[column], 1e-3, 1e-3, equal_nan=True
            )
    assert "<circle" in result._repr_html_() and "<td>dB SPL</td>" in result._repr_html_()
    scene = tyto.scene(save_scene(place(bursts(2), 60), path="<b>.wav"), array="tetra")
    header = run("scene", "<b>.wav", "--array", "tetra", "--format", "csv").stdout.split()[0]
    assert list(scene.to_pandas()) == header.split(",")
    assert "<audio" in scene._repr_html_() and "&lt;b&gt;" in scene.objects._repr_html_()
