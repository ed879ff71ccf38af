"""Fit the built-in landmark finder and its face check, on synthetic pictures alone.

    python -m scripts.fitting.face_landmarks

It writes ``matchers/face/landmarks.npz`` in about a minute.
"""

import cv2
import numpy as np
from sklearn.neural_network import MLPClassifier

from multibio.datasets.synthetic.face import portraits
from multibio.matchers.face.alignment import MIRRORED, STANDARD, apply, similarity, warp
from multibio.matchers.face.landmarks import IN_PATCH, WEIGHTS, descend, describe
from scripts.synthetic.scenes import SIDE, clutter, degrade

PEOPLE = range(1000, 1400)  # none of them appears in the demo or the tests
VIEWS = 12  # of each portrait
STEPS = 4
RIDGE = 0.02  # for each example. Heavy, because real faces differ from the synthetic ones.
CENTRED = (STANDARD - 56) * 0.6 + [SIDE / 2, SIDE / 2 - 6]
GRID = np.indices((SIDE, SIDE), np.float32).T

rng = np.random.default_rng(0)


def main() -> None:
    backdrops = [clutter(rng) for _ in range(1500)]
    drawn = [p for person in PEOPLE for p in portraits(person, 2, variety=rng.uniform(2, 4.5))]
    greys = [(cv2.cvtColor(p.pixels, cv2.COLOR_RGB2GRAY), p.landmarks) for p in drawn]
    faces = [view(grey, landmarks, backdrops) for grey, landmarks in greys for _ in range(VIEWS)]
    others = [degrade(backdrop, rng) for backdrop in backdrops for _ in range(4)]
    others += [not_a_face(grey, landmarks) for grey, landmarks in greys for _ in range(4)]

    pictures = [picture for picture, _ in faces] + others
    truth = [landmarks for _, landmarks in faces]
    guesses = [jitter(CENTRED, 1) for _ in pictures]
    steps = []
    for _ in range(STEPS):
        seen = [describe(*pair) for pair in zip(pictures, guesses, strict=True)]
        steps.append(fit_step(seen[: len(faces)], truth))
        guesses = [jitter(descend(steps[-1], *patch), 0.3 * (len(steps) < STEPS)) for patch in seen]

    features = np.array([describe(*pair)[0] for pair in zip(pictures, guesses, strict=True)])
    check = fit_check(features, np.arange(len(pictures)) < len(faces))
    np.savez_compressed(WEIGHTS, **{k: np.float16(v) for k, v in {"steps": steps, **check}.items()})


def fit_step(seen: list[tuple[np.ndarray, np.ndarray]], truth: list[np.ndarray]) -> np.ndarray:
    """Ridge regression from a patch's features to where the landmarks lie in it."""
    features = np.array([features for features, _ in seen])
    in_patch = [
        apply(cv2.invertAffineTransform(t), points) for (_, t), points in zip(seen, truth, strict=True)
    ]
    targets = (np.array(in_patch) - IN_PATCH).reshape(len(seen), -1)
    scatter = features.T @ features + RIDGE * len(seen) * np.eye(features.shape[1])
    return np.linalg.solve(scatter, features.T @ targets)


def fit_check(features: np.ndarray, is_face: np.ndarray) -> dict[str, np.ndarray]:
    network = MLPClassifier((24,), alpha=0.3, early_stopping=True, n_iter_no_change=5, random_state=0)
    network.fit(features, is_face)
    hidden = network.coefs_[0].copy()
    hidden[-1] += network.intercepts_[0] / features[0, -1]  # the last feature is a constant
    return {"hidden": hidden, "output": network.coefs_[1][:, 0], "bias": network.intercepts_[1][0]}


def view(
    grey: np.ndarray, landmarks: np.ndarray, backdrops: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """A centred face, stretched, bent and textured, with its landmarks."""
    stretch = np.diag([rng.choice([-1, 1]), rng.uniform(0.85, 1.25)])
    points = (landmarks @ stretch)[MIRRORED if stretch[0, 0] < 0 else slice(None)]
    to_stretched = similarity(CENTRED, points)
    picture = warp(grey, np.linalg.inv(stretch) @ to_stretched, (SIDE, SIDE), cv2.BORDER_REPLICATE)
    texture = cv2.GaussianBlur(backdrops[rng.integers(len(backdrops))], (0, 0), rng.uniform(0.5, 2)) / 255
    bends = cv2.resize(rng.normal(0, 0.8, (12, 12, 2)).astype(np.float32), (SIDE, SIDE))
    picture = cv2.remap(picture, bends + GRID, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    picture = degrade(picture * (1 + rng.uniform(0, 1.3) * (texture - 0.5)), rng)
    points = apply(cv2.invertAffineTransform(to_stretched), points)
    return picture, points - bends[points[:, 1].astype(int), points[:, 0].astype(int)]


def not_a_face(grey: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """A portrait turned on its side or its head, or a part of one."""
    points = (landmarks - landmarks.mean(axis=0)) @ [1, 1j]
    if rng.random() < 0.4:
        points *= np.exp(1j * rng.uniform(1.2, 2 * np.pi - 1.2))
    else:
        points = points * rng.uniform(0.3, 0.9) + rng.uniform(45, 100) * np.exp(2j * np.pi * rng.random())
    target = np.column_stack([points.real, points.imag]) + landmarks.mean(axis=0)
    return degrade(warp(grey, similarity(CENTRED, target), (SIDE, SIDE), cv2.BORDER_REFLECT), rng)


def jitter(landmarks: np.ndarray, amount: float) -> np.ndarray:
    """The landmarks turned, scaled and shifted. An amount of 1 is about the error of the detector."""
    centre = landmarks.mean(axis=0)
    zoom, turn, *shift = rng.normal(0, amount * np.array([0.11, 0.13, 3, 3]))
    points = (landmarks - centre) @ [1, 1j] * np.exp(zoom + 1j * turn)
    return np.column_stack([points.real, points.imag]) + centre + shift


if __name__ == "__main__":
    main()
