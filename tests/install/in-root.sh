# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Runs in the temporary root. Leaves what each installation method built in /tmp/installed.

exec 9>&1
# shellcheck source=tests/guest/lib.sh
. /tmp/lib.sh
release=$1
kdir=/lib/modules/$release/build
version=$(cat /tmp/pool/VERSION)

# Outside the checkout, with the lines that the README gives.
build_sample() (
	rm -rf /tmp/sample
	mkdir /tmp/sample
	cd /tmp/sample || exit
	cp /tmp/pool/samples/conn_table.c .
	printf '%s\n' 'obj-m := conn_table.o' "include ${1:-pool/pool.mk}" >Kbuild
	make -C "$kdir" M="$PWD" modules
)

# check_installed METHOD
check_installed() {
	check_equal "$1: modprobe finds this version" "$version" \
		"$(modinfo -k "$release" -F version pool)"
	check_equal "$1: poolctl is this version" "poolctl $version" "$(poolctl --version)"
	check "$1: a module builds outside the checkout" build_sample
	check_equal "$1: it depends on pool" pool "$(modinfo -F depends /tmp/sample/conn_table.ko)"
	mkdir -p "/tmp/installed/$1"
	cp "$(modinfo -k "$release" -n pool)" /tmp/sample/conn_table.ko "$(command -v poolctl)" \
		"/tmp/installed/$1"
}

# list_completions WORD...: what bash offers for the last of the words after "poolctl".
list_completions() {
	bash -c '. /usr/share/bash-completion/completions/poolctl
		COMP_WORDS=(poolctl "$@") COMP_CWORD=$#
		_poolctl poolctl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
		echo "${COMPREPLY[*]}"' bash "$@"
}

list_installed_files() {
	find /usr/bin /usr/local /usr/share/man /usr/share/bash-completion /usr/include/pool \
		/usr/src/pool-* /lib/modules/"$release"/updates /var/lib/dkms \
		-path '*pool*' ! -type d 2>/dev/null || true
}

# check_removed METHOD
check_removed() {
	check_equal "$1: removal leaves no file" "" "$(list_installed_files)"
	check_fails "$1: modprobe no longer finds it" 'not found' modinfo -k "$release" pool
}

apt-get -y install /tmp/pool-dkms_*.deb /tmp/pool-tools_*.deb
check_installed deb
check_output "deb: DKMS has signed it" DKMS modinfo -k "$release" -F signer pool
check "deb: the manual pages are there" ls /usr/share/man/man4/pool.4.gz \
	/usr/share/man/man8/poolctl.8.gz
check_equal "deb: bash completes commands, options and columns" "show shrink --reserve name,peak" \
	"$(list_completions sh) $(list_completions set --res) $(list_completions list -o name,pea)"
check_equal "deb: bash completes after a leading option" "show shrink --reserve" \
	"$(list_completions -b sh) $(list_completions --limit 5 set --res)"
apt-get -y purge pool-dkms pool-tools
check_removed deb

cd /tmp/pool || exit
dkms install . -k "$release"
check_fails "poolctl refuses an old compiler" 'GCC 16 or clang 22' make tools
export TOOLS_CC=clang-22
make install-headers install-tools
hash -r
check_installed dkms
dkms remove "pool/$version" --all
rm -r "/usr/src/pool-$version"
check_fails "a kernel without pool is named" "pool is not built for Linux $release" build_sample

make -j"$(nproc)" install KDIR="$kdir"
openssl req -new -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=pool/ \
	-keyout /tmp/pool.key -outform DER -out /tmp/pool.der
"$kdir/scripts/sign-file" sha256 /tmp/pool.key /tmp/pool.der "/lib/modules/$release/updates/pool.ko"
check_equal "make: it can be signed" pool "$(modinfo -k "$release" -F signer pool)"
check_installed make
make uninstall KDIR="$kdir"
check_removed make

check "a module builds against a checkout" build_sample /tmp/pool/pool.mk

make install KDIR="$kdir" DESTDIR="/tmp/a stage" PREFIX=/opt/pool
check "DESTDIR and PREFIX are obeyed" ls "/tmp/a stage/lib/modules/$release/updates/pool.ko" \
	"/tmp/a stage/opt/pool/bin/poolctl" "/tmp/a stage/opt/pool/include/pool/pool.h"
check_equal "DESTDIR keeps the system clean" "" "$(list_installed_files)"
make uninstall KDIR="$kdir" DESTDIR="/tmp/a stage" PREFIX=/opt/pool
check_equal "DESTDIR can be emptied" "" "$(find "/tmp/a stage" ! -type d)"
