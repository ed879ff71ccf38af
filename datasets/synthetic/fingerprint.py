"""Synthetic fingerprints: ridges grown along a flow with cores and deltas, then pressed on a sensor."""

from io import BytesIO

import cv2
import numpy as np
from PIL import Image

SUFFIX = ".png"
DPI = 500
WIDTH, HEIGHT = 320, 400  # of the sensor, in pixels

SKIN = (288, 240)  # rows and columns of the whole fingertip
ZOOM = 1.75  # sensor pixels to one of the skin, which is grown small to save time
ORIENTATIONS = 12
GROWTH_STEPS = 14
PATTERNS = {"loop": 0.6, "whorl": 0.3, "arch": 0.1}  # about as common as among people


def samples(person: int, count: int) -> list[bytes]:
    """PNG files of ``count`` impressions of one finger."""
    skin = finger(person)
    files = []
    for number in range(count):
        file = BytesIO()
        pixels = impression(skin, np.random.default_rng([person, number, 1]))
        Image.fromarray(pixels).save(file, "PNG", dpi=(DPI, DPI), compress_level=1)
        files.append(file.getvalue())
    return files


def finger(person: int) -> np.ndarray:
    """The relief of a fingertip, from -1 in valleys to 1 on ridges."""
    rng = np.random.default_rng([person, 0, 0])
    skin = _grow_ridges(_flow(rng), rng.uniform(8.4, 10.0) / ZOOM, rng)
    for _ in range(rng.integers(3)):
        start = rng.uniform(0.15, 0.85, 2) * SKIN[::-1]
        end = start + rng.normal(0, (30, 10))
        cv2.line(skin, start.astype(int).tolist(), end.astype(int).tolist(), (-0.6,))  # a crease
    return skin


def impression(skin: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One touch of the sensor as grey pixels: turned, shifted, stretched, and unevenly pressed."""
    shape = (HEIGHT, WIDTH)
    y, x = np.indices(shape, np.float32)
    x, y = x - WIDTH / 2, y - HEIGHT / 2
    turn = rng.uniform(-0.3, 0.3)
    along = np.cos(turn) * y - np.sin(turn) * x
    across = np.sin(turn) * y + np.cos(turn) * x
    column = (across + rng.uniform(-25, 25) + 2.5 * _clouds(shape, 130, rng)) / ZOOM + SKIN[1] / 2
    row = (along + rng.uniform(-30, 30) + 2.5 * _clouds(shape, 130, rng)) / ZOOM + SKIN[0] / 2
    relief = cv2.remap(skin, column.astype(np.float32), row.astype(np.float32), cv2.INTER_CUBIC)

    reach = np.abs(across / rng.uniform(120, 150)) ** 2.4 + np.abs(along / rng.uniform(155, 195)) ** 2.4
    contact = np.clip(4 * (1 - reach + 0.06 * _clouds(shape, 40, rng)), 0, 1)
    pressure = rng.uniform(-0.25, 0.35) + 0.16 * _clouds(shape, 60, rng) - 1.6 * (1 - contact)
    grain = 0.24 * _clouds(shape, 3, rng) + 0.12 * _clouds(shape, 8, rng)
    ink = (0.5 + 0.5 * np.tanh(2 * (relief + pressure + grain))) * np.sqrt(contact)
    grey = 245 - rng.uniform(170, 225) * ink + 2.5 * rng.standard_normal(shape, np.float32)
    return np.clip(grey, 0, 255).astype(np.uint8)


def _flow(rng: np.random.Generator) -> np.ndarray:
    """The ridges' angle at each point. It turns half a circle around a core, and back around a delta."""
    y, x = np.indices(SKIN)
    z = (x - SKIN[1] / 2) + 1j * (y - SKIN[0] / 2)
    core = complex(rng.normal(0, 6), rng.normal(-14, 7))
    pattern = rng.choice(list(PATTERNS), p=list(PATTERNS.values()))

    def delta(side: int) -> complex:
        return core + complex(side * rng.uniform(30, 70), rng.uniform(45, 85))

    if pattern == "loop":
        angle = np.angle((z - core) * np.conj(z - delta(rng.choice([-1, 1])))) / 2
    elif pattern == "whorl":
        twin = core + complex(rng.normal(0, 7), rng.uniform(6, 28))
        angle = np.angle((z - core) * (z - twin) * np.conj((z - delta(-1)) * (z - delta(1)))) / 2
    else:
        offset = (z - core).real / rng.uniform(30, 50)
        rise = rng.uniform(1.4, 2.4) / (1 + np.exp((z.imag - 35) / 22))
        angle = np.arctan(rise * offset / (1 + offset**2))
    dome = 0.7 * np.clip(-z.imag / SKIN[0] * 2, 0, 1) * z.real / SKIN[1] * 2
    return angle + dome + 0.06 * _clouds(SKIN, 60, rng)


def _grow_ridges(flow: np.ndarray, period: float, rng: np.random.Generator) -> np.ndarray:
    """Filter scattered seeds along the flow again and again. Minutiae form where patches of ridges meet."""
    fy, fx = np.meshgrid(*(np.fft.fftfreq(n).astype(np.float32) for n in SKIN), indexing="ij")
    filters, shares = [], []
    for angle in np.linspace(0, np.pi, ORIENTATIONS, endpoint=False).tolist():
        cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
        along, across = period * (fx * cos + fy * sin), period * np.abs(fy * cos - fx * sin)
        gain = np.exp(-((along / 0.36) ** 2) - ((across - 1) / 0.36) ** 2)
        filters.append(cv2.dft(np.fft.ifft2(gain).real.astype(np.float32)))
        gap = np.abs((flow - angle + np.pi / 2) % np.pi - np.pi / 2)
        shares.append(np.maximum(1 - gap * ORIENTATIONS / np.pi, 0).astype(np.float32))

    skin = np.where(rng.random(SKIN) < 0.004, 3, 0).astype(np.float32)
    for _ in range(GROWTH_STEPS):
        spectrum = cv2.dft(skin)
        grown = np.zeros_like(skin)
        for gain, share in zip(filters, shares, strict=True):
            grown += share * cv2.idft(cv2.mulSpectrums(spectrum, gain, 0), flags=cv2.DFT_SCALE)
        skin = np.tanh(2.5 * grown)
    return np.clip(1.1 * grown, -1, 1)


def _clouds(shape: tuple[int, int], size: int, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise of about unit spread, with features of ``size`` pixels."""
    coarse = rng.standard_normal((shape[0] // size + 2, shape[1] // size + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)
