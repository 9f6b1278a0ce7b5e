"""x86-64, in Intel's syntax."""

from machine import Machine

MACHINE = Machine(
    triple="x86_64",
    syntax=".intel_syntax noprefix",
    call=r"call",
    jump=r"j",
    stop=r"jmp|ret|ud2|int3",
    float_multiply=r"v?(fmadd\d+|mul)p[sd] |vdpbf16ps ",
    integer_multiply=r"(\{vex\} )?v?p(madd|dp|mull)",
    carry=r"v?(padd|addp|mov[adu])",
    accumulate=r"(\{vex\} )?v(fmadd|pdp|dpbf16)",
    store=r"v?(mov|maskmov|pmaskmov|extract)\w* \w+ ptr",
    load_pair=r"(?!)",
    vector=r"\b[xyz]mm(\d+)",
    stack=r"\[rsp\b",
)
