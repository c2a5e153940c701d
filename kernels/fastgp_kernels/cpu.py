"""What the CPU that numba compiles for can do."""

import platform

from numba import config
from numba.core.codegen import get_host_cpu_features

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(
    ","
)

_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")

# One that passes eight vectors in registers, which the default on Windows does not.
CALLING_CONVENTION = "x86_64_sysvcc" if _IS_X86 else ""
HAS_FMA = "+fma" in _FEATURES or not _IS_X86
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16

# A block of rows fills this many registers: enough to hide the latency of a polynomial, and
# half of what AVX2 has, which leaves the rest for temporaries.
BLOCK_REGISTERS = 8
BLOCK_BYTES = BLOCK_REGISTERS * REGISTER_BYTES
