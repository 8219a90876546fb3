"""A GitHub App's key, made once for each run."""

from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa


@cache
def _key():
    return rsa.generate_private_key(65537, 2048)


def app_key():
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return _key().private_bytes(pem, form, serialization.NoEncryption()).decode()


def public_key():
    return _key().public_key()
