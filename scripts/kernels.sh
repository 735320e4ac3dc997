# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The kernels that we test on.

# A stock kernel is Debian's binary, and its last column is Debian's flavour. The others are
# built from Debian's source with configs/common.config and the fragments in the last column.
KERNEL_TABLE='
stock-6.1	6.1	x86_64	stock	amd64
stock-6.12	6.12	x86_64	stock	amd64
stock-6.1-rt	6.1	x86_64	stock	rt-amd64
stock-6.12-rt	6.12	x86_64	stock	rt-amd64
uml		newest	um	gcc	uml uml-bench uniprocessor
uml-smp		newest	um	gcc	uml uml-bench
uml-workloads	newest	um	gcc	uml uml-bench uniprocessor workloads
uml-kasan	newest	um	gcc	uml uniprocessor lockdep uml-kasan
debug		6.12	x86_64	gcc	6.x qemu x86 preempt lockdep raw-nesting pressure kasan clients
rt		newest	x86_64	gcc	qemu x86 rt lockdep pressure
kcsan		6.12	x86_64	gcc	6.x qemu x86 preempt pressure kcsan
kunit-6.1	6.1	x86_64	gcc	6.x qemu x86 preempt lockdep pressure
arm64-4k	newest	arm64	gcc	qemu arm64 preempt lockdep dma
arm64-64k	6.12	arm64	gcc	6.x qemu arm64 64k-pages
i386		6.12	i386	gcc	6.x qemu x86 i386
up-clang	6.12	x86_64	clang	6.x qemu x86 uniprocessor no-debugfs
lto-clang	6.12	x86_64	llvm	6.x qemu x86 lto
'

list_kernels() {
	awk 'NF { print $1 }' <<<"$KERNEL_TABLE"
}

# select_kernel NAME: describe it in the KERNEL_* variables.
select_kernel() {
	read -r KERNEL KERNEL_SERIES KERNEL_ARCH KERNEL_BUILDER KERNEL_PARTS \
		< <(awk -v name="$1" 'NF && $1 == name' <<<"$KERNEL_TABLE") ||
		die "no kernel is named '$1'; there are: $(list_kernels | xargs)"
	KERNEL_DIR=$CACHE/kernels/$KERNEL
	KERNEL_PACKAGES=(make gcc libc6-dev libelf-dev kmod)
	KERNEL_MAKE=(make -j"$JOBS" ARCH="$KERNEL_ARCH")
	KERNEL_CC=gcc
	GUEST_PACKAGES=(cpio xz-utils qemu-system-x86)
	KERNEL_DEBIAN_ARCH=amd64
	KERNEL_IMAGE=arch/x86/boot/bzImage
	# Where this checkout's modules are built for it.
	MODULE_DIR=$BUILD/$KERNEL

	case $KERNEL_ARCH in
	um)
		KERNEL_IMAGE=linux
		# UML panics if copy_from_kernel_nofault() faults inside KASAN's check of the address.
		KERNEL_MAKE+=(KASAN_SANITIZE_maccess.o=n)
		GUEST_PACKAGES=(cpio xz-utils)
		;;
	i386)
		KERNEL_DEBIAN_ARCH=i386
		;;
	arm64)
		KERNEL_DEBIAN_ARCH=arm64
		KERNEL_IMAGE=arch/arm64/boot/Image
		KERNEL_PACKAGES+=(gcc-aarch64-linux-gnu)
		KERNEL_MAKE+=(CROSS_COMPILE=aarch64-linux-gnu-)
		KERNEL_CC=aarch64-linux-gnu-gcc
		GUEST_PACKAGES=(cpio xz-utils qemu-system-arm)
		;;
	esac
	case $KERNEL_BUILDER in
	clang)
		KERNEL_CC=clang-22
		KERNEL_PACKAGES+=("$KERNEL_CC")
		KERNEL_MAKE+=(CC="$KERNEL_CC")
		;;
	llvm)
		KERNEL_CC=clang-22
		KERNEL_PACKAGES+=("$KERNEL_CC" lld-22 llvm-22)
		KERNEL_MAKE+=(LLVM=-22)
		;;
	stock)
		# Debian's headers select this compiler themselves.
		KERNEL_CC=gcc-12
		KERNEL_PACKAGES+=("$KERNEL_CC")
		;;
	esac
}

get_kernel_release() {
	basename "$KERNEL_DIR"/lib/modules/*
}

# kernel_has OPTION: is CONFIG_OPTION on in the selected kernel?
kernel_has() {
	grep -q "^CONFIG_$1=[ym]" "$KERNEL_DIR/build/.config"
}
