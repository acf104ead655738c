"""The shipped scene model in rooms that pyroomacoustics renders."""

import numpy as np
import pytest
from scene_support import (
    bursts,
    chime,
    direction,
    in_room,
    read_objects,
    save_scene,
    si_sdr_db,
    talker,
)
from support import degrees_between, run


@pytest.mark.release
def test_a_talker_and_another_sound_in_six_rooms():
    gains, errors, counts, named = [], [], [], []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        size, azimuth = rng.uniform([5, 4, 2.8], [8, 7, 3.5]), rng.uniform(-180, 180)
        truths = [(azimuth + turn, rng.uniform(-20, 30)) for turn in (0, rng.uniform(60, 180))]
        sounds = talker(), chime(4) if seed % 2 else bursts(4, seed=seed)
        images = [
            in_room(size, 0.25 + 0.05 * seed, *pair) for pair in zip(truths, sounds, strict=True)
        ]
        run("scene", save_scene(*images), "--array", "tetra", "-o", "out", "--no-report")
        objects, _ = read_objects("out/in")
        counts.append(len(objects))
        for truth, heard in zip(truths, images, strict=True):
            nearest = min(
                objects, key=lambda entry, truth=truth: degrees_between(direction(entry), truth)
            )
            errors.append(degrees_between(direction(nearest), truth))
            gains.append(
                si_sdr_db(heard[:, 0], nearest["audio"][:, 0])
                - si_sdr_db(heard[:, 0], sum(images)[:, 0])
            )
            named.append(nearest["class"])
    # The shipped model has 17.7 dB and 1.8 degrees.
    assert np.mean(gains) > 16.5
    assert np.median(errors) < 3
    assert counts == [2] * 6
    assert named[::2] == ["female_speech"] * 6
