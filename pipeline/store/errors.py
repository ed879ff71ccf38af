"""What goes wrong with a gallery's file or database."""

from multibio.datasets import InputError


class GalleryError(InputError):
    """The gallery cannot be read or written. The message names the file and the cause."""


class DamagedGallery(GalleryError):
    """It is a gallery, but what it holds cannot be trusted."""


class CommitInDoubt(GalleryError):
    """The database was lost while it committed. The change has happened whole, or not at all."""


class UnknownSubject(InputError):
    """Nobody is enrolled under a name."""

    code = "unknown-subject"


class Damaged(Exception):
    """A stored value is not what was written."""
