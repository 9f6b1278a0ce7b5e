"""The guest's memory map, and a ROM that stands in for BIOS and boot loader."""

import struct

MIB = 1 << 20
RAM, KERNEL_AT, INITRD_AT = 512 * MIB, 16 * MIB, 96 * MIB
ROM_AT, ROM_SIZE = 0xF0000, 0x10000
ROM_COPY_AT = INITRD_AT - ROM_SIZE  # the ROM again, in RAM, because the kernel writes to its start info

# Offsets in the ROM.
PROTECTED_MODE, GDT, GDTR, START_INFO = 0x40, 0x100, 0x120, 0x140
MODULE, MEMORY_MAP, COMMAND_LINE, RESET = 0x180, 0x1C0, 0x200, 0xFFF0

PVH_MAGIC = 0x336EC578
KERNEL_ARGUMENTS = b"console=ttyS0,115200 quiet panic=-1 reboot=t acpi=off pci=off nosmp mitigations=off cryptomgr.notests"


def code(*parts: str | int) -> bytes:
    """Machine code from hexadecimal text and 32-bit operands."""
    return b"".join(bytes.fromhex(p) if isinstance(p, str) else struct.pack("<I", p) for p in parts)


def rom(entry: int, initrd_size: int) -> bytes:
    """Enters the kernel by the PVH protocol."""
    real_mode = (
        code("2e0f0116", struct.pack("<H", GDTR).hex())  # lgdt cs:[GDTR]
        + code("66b8 11000000 0f22c0")  # cr0 = PE | ET
        + code("66ea", ROM_AT + PROTECTED_MODE, "0800")  # jmp 8:PROTECTED_MODE
    )
    # Bochs reads a RAM image into one run of host memory, but hands that out in blocks on first touch.
    # Touch it in order, or the guest sees the image shuffled.
    protected_mode = (
        code("b8 10000000 8ed8 8ec0 8ed0")  # ds = es = ss = 16
        + code("be", KERNEL_AT)  # esi = start
        + code("8b06 81c6 00100000")  # 1: eax = [esi]; esi += 4096
        + code("81fe", INITRD_AT + initrd_size + 4096, "72f0")  # if esi < end goto 1
        + code("bb", ROM_COPY_AT + START_INFO)  # ebx = start info
        + code("b8", entry, "ffe0")  # jmp entry
    )
    pointers = (ROM_AT + MODULE, ROM_AT + COMMAND_LINE, 0, ROM_AT + MEMORY_MAP)
    parts = {
        RESET: code("ea 0000 00f0"),  # jmp f000:0
        0: real_mode,
        PROTECTED_MODE: protected_mode,
        GDT: struct.pack("<3Q", 0, 0x00CF9B000000FFFF, 0x00CF93000000FFFF),
        GDTR: struct.pack("<HI", 23, ROM_AT + GDT),
        START_INFO: struct.pack("<4I4Q2I", PVH_MAGIC, 1, 0, 1, *pointers, 2, 0),
        MODULE: struct.pack("<4Q", INITRD_AT, initrd_size, 0, 0),
        MEMORY_MAP: struct.pack("<6Q", 0, 0x9F000, 1, MIB, RAM - MIB, 1),
        COMMAND_LINE: KERNEL_ARGUMENTS,
    }
    image = bytearray(ROM_SIZE)
    for at, data in parts.items():
        image[at : at + len(data)] = data
    image[-1] = -sum(image) & 255  # checksum
    return bytes(image)
