"""What goes wrong with a gallery's file."""

from multibio.datasets import InputError


class GalleryError(InputError):
    """The gallery cannot be read or written. The message names the file and the cause."""


class DamagedGallery(GalleryError):
    """It is a gallery, but what it holds cannot be trusted."""


class UnknownSubject(InputError):
    """Nobody is enrolled under a name."""

    code = "unknown-subject"


class Damaged(Exception):
    """A stored value is not what was written."""
