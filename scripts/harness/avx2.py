"""Holds every library to AVX2, so that a processor with more is timed as an ordinary one.

    python -m scripts.harness.avx2 scripts.benchmarks.face speed    # runs one module so
    eval "$(python -m scripts.harness.avx2)"                        # holds a whole shell

The libraries read these variables as they load, and so do the peers' processes.
"""

import os
import shlex
import subprocess
import sys

HELD = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+popcnt,+sse4.2",
    "OV_CPU_MAX_ISA": "AVX2",  # OpenVINO
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-CLX,AVX_VNNI",
    "OPENCV_IPP": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",  # PyTorch
    "JAVA_TOOL_OPTIONS": "-XX:UseAVX=2",
}


def main(arguments: list[str]) -> int:
    if arguments:
        return subprocess.call([sys.executable, "-m", *arguments], env=os.environ | HELD)
    print(*(f"export {name}={shlex.quote(value)}" for name, value in HELD.items()), sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
