# Builds Bochs in its source folder. Its own makefiles parse the CPU's large header again for every file,
# so this one joins the files into a few units, and optimises by how much the guest uses each.

# Protection keys must stay off: XRSTOR misplaces the tiles when it skips the keys' state.
options := --with-nogui --enable-x86-64 --enable-avx --enable-evex --enable-amx --enable-all-optimizations \
    $(addprefix --disable-,cdrom docbook large-ramfile logging pci protection-keys readline show-ips stats vmx x86-debugger)
flags := -w -pipe -fno-pie -fno-exceptions -fno-strict-aliasing -fno-stack-protector -fno-asynchronous-unwind-tables \
    -I. -Icpu -Iiodev -Iinstrument/stubs -DBX_SHARE_PATH='""'

in = $(wildcard $(foreach name,$2,$1/$(name).cc))
decoder := $(call in,cpu/decoder,fetchdecode32)
scalar := $(call in,cpu,access* arith* bit* bmi* cpu ctrl_xfer64 data_xfer* event faststring icache load logical* \
    mult* paging shift* stack stack64 string wide_int) $(call in,memory,memory)
vector := $(call in,cpu,sse sse_move sse_pfp) \
    $(call in,cpu/avx,amx avx avx2 avx_cvt avx_fma avx_pfp avx512 avx512_bf16 avx512_broadcast avx512_cvt avx512_fma \
    avx512_helpers avx512_move avx512_pfp)
# Their names would clash with those of other files.
apart := $(call in,cpu,sha sm4 fpu/f2xm1 fpu/fpatan fpu/fprem fpu/fsincos fpu/fyl2x fpu/poly)
system := $(filter-out $(scalar) $(vector) $(apart),$(call in,cpu,* avx/* fpu/*))
# A header defines these too.
inlined := add128 sub128 eq128 l?128 countLeadingZeros[13]? mul*By* shiftRightJam?? shiftRightJam64Extra shortShift*
softfloat := $(filter-out $(wildcard $(inlined:%=cpu/softfloat3e/s_%.c)), \
    $(wildcard cpu/softfloat3e/*.c cpu/softfloat3e/8086-SSE/*.c))
models := $(call in,cpu/cpudb,*/*)
devices := $(call in,iodev,biosdev cmos devices dma extfpuirq floppy harddrv ioapic keyboard parallel pic pit pit82c54 \
    scancodes serial slowdown_timer speaker unmapped virt_timer display/ddc display/vga display/vgacore \
    hdimage/cdrom hdimage/hdimage hdimage/v*)
units := decoder vector scalar softfloat system models
singles := $(apart) $(devices) $(call in,.,bxthread config crc logio main osdep pc_system plugin memory/*_* \
    cpu/decoder/disasm cpu/decoder/fetchdecode64 cpu/decoder/fetchdecode_*) \
    $(call in,gui,gui keymap nogui paramtree siminterface textconfig)

decoder.o vector.o scalar.o softfloat.o: flags += -O2
system.o pc_system.o memory/%.o cpu/decoder/fetchdecode64.o: flags += -O1
decoder.o vector.o scalar.o system.o: flags += -DNEED_CPU_REG_SHORTCUTS=1
softfloat.o: flags += -Icpu/softfloat3e/include \
    -DINLINE_LEVEL=5 -DSOFTFLOAT_FAST_INT64 -DSOFTFLOAT_FAST_DIV32TO16 -DSOFTFLOAT_FAST_DIV64TO32

bochs: $(units:=.o) $(singles:.cc=.o)
	g++ -no-pie -pthread $^ -o $@

config.h:
	./configure $(options) >configure.log

$(units:=.cc): %.cc:
	printf '#undef LOG_THIS\n#include "%s"\n' $($*) >$@

%.o: %.cc config.h
	g++ $(flags) -c $< -o $@
