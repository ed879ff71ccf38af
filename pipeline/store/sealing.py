"""The one place that all stored bytes pass through: a checksum, or with a key, authenticated encryption."""

import hashlib
import os
import zlib

from multibio.pipeline.store.errors import Damaged

_NONCE_BYTES = 12
_SCRYPT_COST = 2**17  # 128 MB and a fraction of a second for each guess of a passphrase


class Seal:
    """Detects damage. ``place`` names where a value is stored, so that it cannot pass for another."""

    def __init__(self, salt: bytes) -> None:
        self._tag_key = salt

    def tag(self, value: bytes) -> bytes:
        """What a value is looked up by, so that no index holds the value itself."""
        return hashlib.blake2b(value, key=self._tag_key, digest_size=16).digest()

    def close(self, value: bytes, place: str) -> bytes:
        return value + _checksum(value, place)

    def open(self, sealed: bytes, place: str) -> bytes:
        value = sealed[:-4]
        if _checksum(value, place) != sealed[-4:]:
            raise Damaged(place)
        return value


class EncryptingSeal(Seal):
    """AES-256-GCM, under a key that scrypt stretches from the user's secret."""

    def __init__(self, salt: bytes, secret: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

        keys = Scrypt(salt, length=64, n=_SCRYPT_COST, r=8, p=1).derive(secret)
        super().__init__(keys[32:])
        self._cipher = AESGCM(keys[:32])

    def close(self, value: bytes, place: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, value, place.encode())

    def open(self, sealed: bytes, place: str) -> bytes:
        from cryptography.exceptions import InvalidTag

        try:
            return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], place.encode())
        except (InvalidTag, ValueError) as error:
            raise Damaged(place) from error


def _checksum(value: bytes, place: str) -> bytes:
    return zlib.crc32(value, zlib.crc32(place.encode())).to_bytes(4)
