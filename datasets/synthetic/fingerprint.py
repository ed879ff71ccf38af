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
ORIENTATIONS = 10
GROWTH_STEPS = 9
PORES = 0.012  # of the pixels on the crest of a ridge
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
    """The relief of a fingertip at 500 dpi, from -1 in valleys to 1 on ridges."""
    rng = np.random.default_rng([person, 0, 0])
    grown = _grow_ridges(_flow(rng), rng.uniform(8.2, 10.4) / ZOOM, rng)
    shape = (round(SKIN[0] * ZOOM), round(SKIN[1] * ZOOM))
    # A finger's own warp makes its ridges closer here and wider there.
    y, x = ((axis + 4 * clouds(shape, 110, rng)) / ZOOM for axis in np.indices(shape, np.float32))
    skin = cv2.remap(grown, x, y, cv2.INTER_CUBIC) + 0.14 * clouds(shape, 4, rng)
    scars = 5 * (rng.random(shape, np.float32) < PORES).astype(np.float32) * (skin > 0.6)
    for _ in range(rng.integers(5)):  # creases
        start = rng.uniform(0.15, 0.85, 2) * shape[::-1]
        end = start + rng.normal(0, (60, 20))
        cv2.line(scars, start.astype(int).tolist(), end.astype(int).tolist(), (rng.uniform(1.5, 4),))
    return np.clip(skin - cv2.GaussianBlur(scars, (0, 0), 0.9), -1, 1)


def impression(skin: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One touch of the sensor as grey pixels: turned, shifted, stretched, and unevenly pressed."""
    shape = (HEIGHT, WIDTH)
    y, x = np.indices(shape, np.float32)
    x, y = x - WIDTH / 2, y - HEIGHT / 2
    turn = np.float32(rng.uniform(-0.3, 0.3))
    along = np.cos(turn) * y - np.sin(turn) * x
    across = np.sin(turn) * y + np.cos(turn) * x
    column = across + rng.uniform(-30, 30) + 3 * clouds(shape, 130, rng) + skin.shape[1] / 2
    row = along + rng.uniform(-35, 35) + 3 * clouds(shape, 130, rng) + skin.shape[0] / 2
    relief = cv2.remap(skin, column, row, cv2.INTER_LINEAR)

    reach = np.abs(across / rng.uniform(115, 145)) ** 2.4 + np.abs(along / rng.uniform(160, 200)) ** 2.4
    contact = np.clip(4 * (1 - reach + 0.035 * clouds(shape, 40, rng)), 0, 1)
    pressure = rng.uniform(-0.3, 0.3) + 0.2 * clouds(shape, 60, rng) - 1.4 * (1 - contact)
    grain = 0.28 * clouds(shape, 3, rng) + 0.17 * clouds(shape, 7, rng)
    ink = (0.5 + 0.5 * np.tanh(2 * (relief + pressure + grain))) * np.sqrt(contact)
    depth = rng.uniform(165, 215) + 10 * clouds(shape, 80, rng)
    return np.clip(245 - depth * ink + 2.5 * rng.standard_normal(shape, np.float32), 0, 255).astype(np.uint8)


def clouds(shape: tuple[int, ...], size: int, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise of about unit spread, with features of ``size`` pixels."""
    coarse = rng.standard_normal((shape[0] // size + 2, shape[1] // size + 2), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _flow(rng: np.random.Generator) -> np.ndarray:
    """The ridges' angle at each point. It turns half a circle around a core, and back around a delta."""
    y, x = np.indices(SKIN)
    z = (x - SKIN[1] / 2) + 1j * (y - SKIN[0] / 2)
    core = complex(rng.normal(0, 8), rng.normal(-10, 10))
    pattern = rng.choice(list(PATTERNS), p=list(PATTERNS.values()))

    def delta(side: int) -> complex:
        return core + complex(side * rng.uniform(25, 75), rng.uniform(40, 90))

    if pattern == "loop":
        pole = delta(rng.choice([-1, 1]))
        angle = np.angle((z - core) * np.conj(z - pole)) / 2
        # Left alone the ridges would fan out from the core. This folds them into a hairpin.
        fold = rng.uniform(0.45, 0.65) * np.exp(-((np.abs(z - core) / abs(pole - core)) ** 2))
        angle -= fold * np.sin(np.angle((z - core) * (core - pole)))
    elif pattern == "whorl":
        twin = core + complex(rng.normal(0, 5), rng.uniform(4, 26))
        left = delta(-1)
        right = complex(2 * core.real - left.real, left.imag) + complex(*rng.normal(0, 8, 2))
        angle = np.angle((z - core) * (z - twin) * np.conj((z - left) * (z - right))) / 2
    else:
        offset = (z - core).real / rng.uniform(30, 55)
        rise = rng.uniform(1.2, 2.2) / (1 + np.exp((z.imag - 35) / 22))
        angle = np.arctan(rise * offset / (1 + offset**2))
    dome = 0.7 * np.clip(-z.imag / SKIN[0] * 2, 0, 1) * z.real / SKIN[1] * 2
    return angle + dome + 0.07 * clouds(SKIN, 50, rng)


def _grow_ridges(flow: np.ndarray, period: float, rng: np.random.Generator) -> np.ndarray:
    """Filter scattered seeds along the flow again and again. Minutiae form where patches of ridges meet."""
    fy, fx = np.meshgrid(*(np.fft.fftfreq(n).astype(np.float32) for n in SKIN), indexing="ij")
    filters, shares = [], []
    for angle in np.linspace(0, np.pi, ORIENTATIONS, endpoint=False).tolist():
        cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
        along, across = period * (fx * cos + fy * sin), period * np.abs(fy * cos - fx * sin)
        gain = np.exp(-((along / 0.42) ** 2) - ((across - 1) / 0.45) ** 2)
        filters.append(cv2.dft(np.fft.ifft2(gain).real.astype(np.float32)))
        gap = np.abs((flow - angle + np.pi / 2) % np.pi - np.pi / 2)
        shares.append(np.maximum(1 - gap * ORIENTATIONS / np.pi, 0).astype(np.float32))

    skin = np.where(rng.random(SKIN) < 0.01, 3, 0).astype(np.float32)
    for _ in range(GROWTH_STEPS):
        spectrum = cv2.dft(skin)
        grown = np.zeros_like(skin)
        for gain, share in zip(filters, shares, strict=True):
            grown += share * cv2.idft(cv2.mulSpectrums(spectrum, gain, 0), flags=cv2.DFT_SCALE)
        skin = np.tanh(2.5 * grown)
    return 1.1 * np.tanh(1.6 * grown)
