"""Print the seconds that OpenCV 4's YuNet and SFace take from a file to an embedding.

``face_speed.py`` runs this in an environment of its own, since OpenCV 5 cannot load the model:

    uv run --no-project --with "opencv-python-headless<5" time_opencv_faces.py SETTING YUNET SFACE PHOTO...

SETTING is ``stock``; ``quick``, which seeks the face in a copy as small as ours and at our threshold; or
``mirrored``, which also embeds the mirror image, as OpenCV needs to come near our accuracy.
"""

import sys
import time
import timeit
from functools import partial

import cv2

SIDE = 160  # px of the shorter side
THRESHOLD = 0.5  # of the detector's confidence; the stock one is 0.9
REPEATS = 2


def main(setting: str, yunet: str, sface: str, *photos: str) -> None:
    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), 0.9 if setting == "stock" else THRESHOLD)
    recogniser = cv2.FaceRecognizerSF.create(sface, "")

    def extract(photo: str) -> None:
        pixels = small = cv2.imread(photo)
        if (scale := 1 if setting == "stock" else min(1, SIDE / min(pixels.shape[:2]))) < 1:
            small = cv2.resize(pixels, None, fx=scale, fy=scale)
        detector.setInputSize(small.shape[1::-1])
        if (faces := detector.detect(small)[1]) is not None:
            recogniser.feature(aligned := recogniser.alignCrop(pixels, faces[0] / scale))
            if setting == "mirrored":
                recogniser.feature(cv2.flip(aligned, 1))

    runs = (
        timeit.repeat(partial(extract, one), timer=time.process_time, repeat=REPEATS, number=1)
        for one in photos
    )
    print(sum(map(min, runs)) / len(photos))


if __name__ == "__main__":
    main(*sys.argv[1:])
