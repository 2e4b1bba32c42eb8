import subprocess
import sys

KERNEL = "from deadreckon.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
CALL = "from outer import outer; print(outer(), len(outer.stats.cache_hits))"


def test_cached_code_is_reused_until_an_imported_kernel_or_constant_changes(tmp_path):
    def call(inner, offset):
        (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", inner))
        (tmp_path / "sizes.py").write_text(f"OFFSET = {offset}")
        done = subprocess.run([sys.executable, "-Bc", CALL], cwd=tmp_path, capture_output=True, text=True, check=True)
        return tuple(map(int, done.stdout.split()))

    imports = "from inner import inner\nfrom sizes import OFFSET"
    (tmp_path / "middle.py").write_text(KERNEL.format(imports, "middle", "inner() + OFFSET"))
    (tmp_path / "outer.py").write_text(KERNEL.format("from middle import middle", "outer", "middle()"))
    assert [call(1, 10), call(1, 10), call(2, 10), call(2, 20)] == [(11, 0), (11, 1), (12, 0), (22, 0)]
