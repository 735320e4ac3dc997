# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Building parts of the kernel's source with the adapters, in a tree of links to it.

# link_kernel_directory SOURCE TREE DIRECTORY: link all that is under SOURCE/DIRECTORY into TREE.
link_kernel_directory() {
	[ ! -e "$2/$3/.linked" ] || return 0
	mkdir -p "$2/$3"
	cp -rsn "$1/$3/." "$2/$3"
	touch "$2/$3/.linked"
}

# get_adapter_flags ADAPTER,...: the flags name copies of the headers, whose timestamps change
# only with their contents. A checkout then does not cause whole file systems to be rebuilt.
get_adapter_flags() {
	local adapter header

	for adapter in ${1//,/ }; do
		header=$BUILD/clients/include/pool_$adapter.h
		install -C -D -m 644 "$TOP/include/pool_$adapter.h" "$header"
		printf -- '-include %s ' "$header"
	done
}

# write_kbuild DIRECTORY FLAGS MODULES: build only MODULES, as the directory's Makefile says.
write_kbuild() {
	# Trace headers are found as ../../DIRECTORY or ../../../DIRECTORY along the include path.
	mkdir -p "$1/subdirectory"
	rm -f "$1/Kbuild"
	cat >"$1/Kbuild" <<-END
		include \$(src)/Makefile
		obj-y :=
		lib-y :=
		always-y :=
		obj-m := $3
		# The headers still expect this when BTF is not generated.
		${3%.o}-y += \$(filter %_bpf.o,\$(${3%.o}-))
		ccflags-y += -I\$(src) -I\$(src)/subdirectory $2
	END
}

# run_kernel_make DIRECTORY ARGUMENT...: run kbuild on an external module.
run_kernel_make() {
	"${KERNEL_MAKE[@]}" -s -C "$KERNEL_DIR/build" M="$1" CONFIG_DEBUG_INFO_BTF_MODULES= \
		KCFLAGS="-Werror -g0" "${@:2}"
}
