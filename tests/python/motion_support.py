"""Moving sources from the retarded time, without any of the product's code."""

import numpy as np
from scipy import signal
from support import SPEED, save_acoular, save_array, spiral

ARRAY, RATE, FINE, LEAD_S = spiral(40), 16000, 8, 0.5
OCTAVE = ["--freq", 2000, "--band", "octave"]
OCTAVE_SHARE = 2000 / np.sqrt(2) / (RATE / 2)  # of white noise


def hiss(seconds: float, seed=0, rms=1.0) -> np.ndarray:
    return rms * np.random.default_rng(seed).normal(size=int((seconds + LEAD_S) * RATE))


def heard(course, sound, microphones=ARRAY) -> np.ndarray:
    """`course` maps times to places, and the sound begins LEAD_S before the recording.

    The reference would hear that very sound from the place at the recording's middle.
    """
    time = np.arange(len(sound) - int(LEAD_S * RATE)) / RATE
    fine = signal.resample_poly(sound, FINE, 1)
    middle = np.linalg.norm(course(time[[len(time) // 2]]) - microphones[0])
    channels = []
    for microphone in microphones:
        sent = time
        for _ in range(5):
            distance = np.linalg.norm(course(sent) - microphone, axis=1)
            sent = time - distance / SPEED
        stretch = np.gradient(sent, time)  # 1 / (1 - M cos)
        place = (sent + LEAD_S) * RATE * FINE
        channels.append(np.interp(place, np.arange(len(fine)), fine) * stretch**2 / distance)
    return middle * np.transpose(channels)


def straight(point, velocity=(0, 0, 0), middle_s=0.5):
    return lambda time: np.add(point, np.outer(time - middle_s, velocity))


def circling(point, angle, hub=(0, 0)):
    def course(time):
        place = complex(*hub) + (complex(*point[:2]) - complex(*hub)) * np.exp(1j * angle(time))
        return np.c_[place.real, place.imag, np.full(len(time), point[2])]

    return course


def saved(samples, noise=0.03, microphones=ARRAY) -> list:
    """The first arguments of `tyto map`."""
    noisy = samples + noise * np.random.default_rng(9).normal(size=samples.shape)
    return [save_acoular(noisy, RATE), "--array", save_array(microphones)]
