"""Runs an x86-64 Linux program under Bochs, and passes on its output and exit code.

The guest has one CPU, no network, and of the host's files only the program. Run `install` first.
"""

import argparse
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import termios
import time
import tty
from contextlib import suppress
from pathlib import Path

import boot
from initramfs import initramfs

HOME = Path(os.environ.get("EMU_DIR", Path.home() / ".cache/emu")) / "bochs"
HOST = HOME / "host"
NO_EXIT_CODE = 125
POLL_SECONDS = 0.05

CONFIGURATION = """
cpu: model={model}, ips=200000000, reset_on_triple_fault=0
memory: guest={megabytes}, host={megabytes}
romimage: file=rom
vgaromimage: file={host}/usr/share/vgabios/vgabios.bin
optramimage1: file=ram, address={kernel_at:#x}
display_library: term, options="hideIPS"
vga: update_freq=1, realtime=0
plugin_ctrl: speaker=0, parallel=0, gameport=0
sound: driver=dummy
pci: enabled=0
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
    with shutil.copyfile(HOME / "kernel.bin", machine / "ram").open("r+b") as ram:
        ram.seek(boot.ROM_COPY_AT - boot.KERNEL_AT)
        ram.write(rom + initrd)
    (machine / "bochsrc").write_text(
        CONFIGURATION.format(model=model, megabytes=boot.RAM // boot.MIB, host=HOST, kernel_at=boot.KERNEL_AT)
    )
    for name in ["console", "output", "status", "log"]:
        (machine / name).touch()


def start(machine: Path) -> subprocess.Popen[bytes]:
    libraries = HOST / "usr/lib/x86_64-linux-gnu"
    loader = [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", str(libraries)]
    with (machine / "stderr").open("w") as stderr:
        return subprocess.Popen(
            [*loader, str(HOST / "usr/bin/bochs-bin"), "-q", "-f", "bochsrc"],
            cwd=machine,
            stdin=subprocess.DEVNULL,
            stdout=stderr,
            stderr=stderr,
            env={
                "TERM": "vt100",
                "TERMINFO": f"{HOST}/usr/share/terminfo",
                "LTDL_LIBRARY_PATH": f"{libraries}/bochs/plugins",
            },
        )


def open_screen(machine: Path) -> int | None:
    """Debian's Bochs has no headless display. Its `term` display opens a pty, and stalls unless that is read."""
    announced = re.search(r'connected to screen "(.+)"', (machine / "stderr").read_text(errors="replace"))
    if not announced:
        return None
    screen = os.open(announced[1], os.O_RDWR | os.O_NOCTTY)
    tty.setraw(screen)
    return screen


def relay_output(machine: Path, bochs: subprocess.Popen[bytes]) -> None:
    screen, running = None, True
    with (machine / "output").open("rb") as output:
        while running:
            running = bochs.poll() is None
            sys.stdout.buffer.write(output.read())
            sys.stdout.flush()
            with suppress(OSError, termios.error):  # the pty goes when Bochs exits
                if screen is None:
                    time.sleep(POLL_SECONDS)
                    screen = open_screen(machine)
                elif select.select([screen], [], [], POLL_SECONDS)[0]:
                    os.read(screen, 65536)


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
    if not (HOME / "ready").exists():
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
