"""aarch64."""

from machine import Machine

MACHINE = Machine(
    triple="aarch64",
    syntax="",
    call=r"blr? ",
    jump=r"(b|br|b\.\w+|[ct]bn?z) ",
    stop=r"br? |ret|brk|udf",
    float_multiply=r"(fmla|fmul|bfmmla) v",
    integer_multiply=r"([su](dot|mlal2?|mull2?)|(s|u|us)mmla|mla|mul) v",
    carry=r"(f?addp?|[su]ad[ad]lp|mov) v",
    accumulate=r"(f?mla|[su](dot|mlal2?|adalp)|(s|u|us|bf)mmla) ",
    store=r"st",
    load_pair=r"ldn?p ",
    vector=r"\b[vqdsh](\d+)\b",
    stack=r"\[(sp|x29, #-)",
)
