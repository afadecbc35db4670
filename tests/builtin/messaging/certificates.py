"""An authority, and the certificates that it has signed for a server called localhost and for a
client.
"""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

PEM = serialization.Encoding.PEM
PKCS8 = serialization.PrivateFormat.PKCS8
KEY_PASSWORD = "key-words"


def _issue(name, authority=None):
    key = ec.generate_private_key(ec.SECP256R1())
    now = datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    signer, issuer = (authority[0], authority[1].subject) if authority else (key, subject)
    usage = x509.KeyUsage(True, False, False, False, False, not authority, False, False, False)
    certificate = (
        x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.BasicConstraints(ca=not authority, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
    )
    return key, certificate.sign(signer, hashes.SHA256())


def make_certificates(folder):
    """Writes ca.pem, server.pem, client.pem, their .key files, and server.p12 for Java."""
    authority = _issue("authority")
    locked = serialization.BestAvailableEncryption(KEY_PASSWORD.encode())
    issued = {
        "ca": authority,
        "server": _issue("localhost", authority),
        "client": _issue("client", authority),
    }
    for name, (key, certificate) in issued.items():
        (folder / f"{name}.pem").write_bytes(certificate.public_bytes(PEM))
        (folder / f"{name}.key").write_bytes(key.private_bytes(PEM, PKCS8, locked))
    # Java trusts the certificate of a key entry.
    for name in ("ca", "server"):
        store = pkcs12.serialize_key_and_certificates(name.encode(), *issued[name], None, locked)
        (folder / f"{name}.p12").write_bytes(store)
    return folder
