"""report_vnni_int8.py BOCHS: corrects one constant in our private copy of Bochs.

Bochs 3.0's Arrow Lake executes AVX-VNNI-INT8 but reports CPUID.7.1:EDX as 0, so no probe would find it.
"""

import hashlib
import sys
from pathlib import Path

KNOWN_BUILD = "07fc8c4bee6efb24d690302db0f07159ad5a153c88bca64bb9345a4263ceb5aa"  # 3.0+dfsg-1, amd64
EDX_AT, EDX = 0x2EB4B7, b"\x30\x04"

if __name__ == "__main__":
    bochs = Path(sys.argv[1])
    program = bytearray(bochs.read_bytes())
    if hashlib.sha256(program).hexdigest() == KNOWN_BUILD:
        program[EDX_AT : EDX_AT + len(EDX)] = EDX
        bochs.write_bytes(program)
    else:
        print("warning: an unknown build of Bochs, which may not report AVX-VNNI-INT8", file=sys.stderr)
