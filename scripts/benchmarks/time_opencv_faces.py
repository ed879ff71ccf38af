"""Print the seconds that OpenCV 4's stock YuNet and SFace pipeline takes from a file to an embedding.

``face.py`` runs this in an environment of its own, since OpenCV 5 cannot load the model:

    uv run --no-project --with "opencv-python-headless<5" time_opencv_faces.py YUNET SFACE PHOTO...
"""

import sys
import time
import timeit

import cv2


def main(yunet: str, sface: str, *photos: str) -> None:
    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320))
    recogniser = cv2.FaceRecognizerSF.create(sface, "")

    def extract() -> None:
        for pixels in map(cv2.imread, photos):
            detector.setInputSize(pixels.shape[1::-1])
            if (faces := detector.detect(pixels)[1]) is not None:
                recogniser.feature(recogniser.alignCrop(pixels, faces[0]))

    print(min(timeit.repeat(extract, timer=time.process_time, repeat=3, number=1)) / len(photos))


if __name__ == "__main__":
    main(*sys.argv[1:])
