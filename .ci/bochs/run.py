"""Runs an x86-64 Linux program under Bochs, and passes on its output and exit code.

The guest has one CPU, no network, and of the host's files only the program. Run `install` first.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import boot
from initramfs import initramfs

HOME = Path(os.environ.get("EMU_DIR", Path.home() / ".cache/emu")) / "bochs"
BOCHS = HOME / "bochs"
NO_EXIT_CODE = 125
POLL_SECONDS = 0.05

CONFIGURATION = """
cpu: model={model}, ips=200000000, reset_on_triple_fault=0
memory: guest={megabytes}, host={megabytes}
romimage: file=rom
vgaromimage: file=vga
optramimage1: file=ram, address={kernel_at:#x}
display_library: nogui
vga: update_freq=1, realtime=0
plugin_ctrl: speaker=0, parallel=0
clock: sync=none, time0=1700000000
com1: enabled=1, mode=file, dev=console
com2: enabled=1, mode=file, dev=output
com3: enabled=1, mode=file, dev=status
log: log
panic: action=fatal
"""


def write_machine(machine: Path, model: str, initrd: bytes) -> None:
    rom = boot.rom(int.from_bytes((HOME / "entry").read_bytes(), "little"), len(initrd))
    (machine / "rom").write_bytes(rom)
    (machine / "vga").write_bytes(bytes(512))  # Bochs insists on a video BIOS, which nothing calls
    with shutil.copyfile(HOME / "kernel.bin", machine / "ram").open("r+b") as ram:
        ram.seek(boot.ROM_COPY_AT - boot.KERNEL_AT)
        ram.write(rom + initrd)
    (machine / "bochsrc").write_text(
        CONFIGURATION.format(model=model, megabytes=boot.RAM // boot.MIB, kernel_at=boot.KERNEL_AT)
    )
    for name in ["console", "output", "status", "log"]:
        (machine / name).touch()


def start(machine: Path) -> subprocess.Popen[bytes]:
    with (machine / "stderr").open("w") as stderr:
        return subprocess.Popen(
            [BOCHS.absolute(), "-q", "-f", "bochsrc"], cwd=machine, stdin=subprocess.DEVNULL, stdout=stderr, stderr=stderr
        )


def relay_output(machine: Path, bochs: subprocess.Popen[bytes]) -> None:
    running = True
    with (machine / "output").open("rb") as output:
        while running:
            time.sleep(POLL_SECONDS)
            running = bochs.poll() is None
            sys.stdout.buffer.write(output.read())
            sys.stdout.flush()


def exit_code(machine: Path) -> int:
    status = (machine / "status").read_text(errors="replace").strip()
    if status.isdigit():
        return int(status)
    print("error: the guest died without an exit code", file=sys.stderr)
    for name, tail in [("stderr", 400), ("log", 400), ("console", 4000)]:
        print((machine / name).read_text(errors="replace")[-tail:], file=sys.stderr)
    return NO_EXIT_CODE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", action="append", default=[], metavar="NAME", help="a variable to pass in")
    parser.add_argument("model", help="one of Bochs's CPU models, such as tigerlake")
    parser.add_argument("program", type=Path)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not (BOCHS.exists() and (HOME / "ready").exists()):
        parser.error("Bochs is not installed: run .ci/bochs/install")
    if not options.program.is_file():
        parser.error(f"{options.program} is not a file")

    # Exiting by exception stops Bochs and removes its files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(NO_EXIT_CODE))
    variables = {name: os.environ[name] for name in options.env if name in os.environ}
    initrd = initramfs(HOME / "guest", options.program, options.arguments, variables)
    with tempfile.TemporaryDirectory(prefix="bochs.") as folder:
        machine = Path(folder)
        write_machine(machine, options.model, initrd)
        with start(machine) as bochs:
            try:
                relay_output(machine, bochs)
            finally:
                bochs.kill()
        return exit_code(machine)


if __name__ == "__main__":
    sys.exit(main())
