"""The default face matcher: YuNet, five-point alignment and the SFace embedding (Zhong et al., 2021)."""

from multibio.matchers.face.matcher import NetworkFaceMatcher
from multibio.matchers.face.sighting import Sighting
from multibio.matchers.templates import Template


class SFace(NetworkFaceMatcher):
    """The score is the cosine between embeddings of 128 numbers, corrected by a cohort of strangers."""

    name = "sface"
    reveals = "an embedding, from which a likeness of the face can be generated"
    revision = 3
    models = ("yunet", "sface")

    def template(self, seen: Sighting) -> Template:
        return seen.template()
