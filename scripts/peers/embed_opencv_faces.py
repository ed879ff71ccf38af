"""Write the embeddings that OpenCV 4's YuNet and SFace give.

``face.py`` runs this in an environment of its own, since OpenCV 5 cannot load the model:

    embed_opencv_faces.py YUNET SFACE OUT.npy THRESHOLD SIDE MARGIN PHOTO...

The array is (photos, 2, 128): of each face and of its mirror image, or zeros if none was found. The seconds that a
photo took are printed.
"""

import sys
import time

import cv2
import numpy as np


def main(yunet: str, sface: str, out: str, threshold: str, side: str, margin: str, *photos: str) -> None:
    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), float(threshold))
    recogniser = cv2.FaceRecognizerSF.create(sface, "")
    embeddings, start = np.zeros((len(photos), 2, 128), np.float32), time.process_time()
    for row, pixels in enumerate(map(cv2.imread, photos)):
        scale = min(1, int(side) / max(pixels.shape))
        small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        padded = cv2.copyMakeBorder(small, *[int(margin)] * 4, cv2.BORDER_CONSTANT)
        detector.setInputSize(padded.shape[1::-1])
        if (faces := detector.detect(padded)[1]) is not None:
            off_centre = np.hypot(*(faces[:, :2] + faces[:, 2:4] / 2 - np.array(padded.shape[1::-1]) / 2).T)
            subject = np.argmax(faces[:, -1] * faces[:, 2] - off_centre)
            aligned = recogniser.alignCrop(padded, faces[subject])
            embeddings[row] = [recogniser.feature(view)[0] for view in (aligned, cv2.flip(aligned, 1))]
    np.save(out, embeddings)
    print((time.process_time() - start) / len(photos))


if __name__ == "__main__":
    main(*sys.argv[1:])
