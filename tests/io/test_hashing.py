import hashlib

from panodepth.io.hashing import (
    CHUNK_BYTES,
    compute_combined_digest,
    compute_digest,
    compute_file_digest,
)


def test_digest_is_truncated_sha256():
    assert compute_digest(b"abc") == "ba7816bf8f01cfea414140de5dae2223"  # from FIPS 180
    assert compute_digest(b"abc", length=4) == "ba78"


def test_file_digest_covers_all_chunks(tmp_path):
    content = bytes(CHUNK_BYTES) + b"end"
    (tmp_path / "a").write_bytes(content)
    assert compute_file_digest(tmp_path / "a") == compute_digest(content)


def test_combined_digest_hashes_binary_file_digests(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for path in paths:
        path.write_text(path.name)
    expected = hashlib.sha256(hashlib.sha256(b"a").digest() + hashlib.sha256(b"b").digest())
    assert compute_combined_digest(paths, length=16) == expected.hexdigest()[:16]
