"""The compile cache mends itself, and a failure to write it is harmless."""

import errno

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from causalanm.compute.jit import compiled


def double(x):
    return 2 * x


def run_afresh(x=21):
    """The result from a new dispatcher, as in a new process, and whether it was in the cache."""
    function = compiled(double)
    return function(x), bool(function.stats.cache_hits)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "garbage": lambda content: b"not a pickle",
    "zeroed inside": lambda content: content[:100] + bytes(200) + content[300:],
}


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_compiled_again_and_then_reused(tmp_path, suffix, damage):
    run_afresh()
    (path,) = tmp_path.rglob(f"*{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert run_afresh() == (42, False)
    assert run_afresh() == (42, True)


def test_a_full_disk_leaves_no_index_that_points_at_other_code(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run_afresh(21)
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", fail)
        assert run_afresh(0.25) == (0.5, False)
    assert run_afresh(0.25) == (0.5, False)
    assert run_afresh(0.25) == (0.5, True)
