# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpack Debian packages into the cache. An apt state of our own reaches other
# suites and architectures without changing the machine's.

# Where the long-term kernels come from, and where the newest one does.
STABLE_SUITE=bookworm
NEWEST_SUITE=trixie-backports

# run_private_apt TOOL ARGUMENT...: apt-get or apt-cache, on the state in $APT_STATE.
run_private_apt() {
	"$1" -qq -o Dir::Etc::SourceList="$APT_STATE/sources.list" \
		-o Dir::Etc::SourceParts=/nonexistent -o Dir::State::Lists="$APT_STATE/lists" \
		-o Dir::State::Status=/dev/null -o Dir::Cache="$APT_STATE" \
		-o APT::Architecture="$APT_ARCH" -o APT::Architectures="$APT_ARCH" \
		-o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# The mirror that this machine uses for the archive with this label.
get_mirror_url() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep . ||
		die "apt knows no mirror for $1: add one, and run apt-get update"
}

update_lists() {
	local deb="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" main security

	[ -z "$(find "$APT_STATE/updated" -mmin -60 2>/dev/null)" ] || return 0
	main=$(get_mirror_url Debian)
	security=$(get_mirror_url Debian-Security)
	mkdir -p "$APT_STATE/lists/partial"
	printf '%s %s main\n' "$deb" "$main $STABLE_SUITE" "$deb" "$security $STABLE_SUITE-security" \
		"$deb" "$main $NEWEST_SUITE" >"$APT_STATE/sources.list"
	run_private_apt apt-get update >&2
	touch "$APT_STATE/updated"
}

# use_archive ARCH: make the functions below work on this Debian architecture.
use_archive() {
	APT_ARCH=$1
	APT_STATE=$CACHE/apt/$1
	run_locked "$CACHE/locks/apt-$1" update_lists
}

# find_newest_package REGEX: the last in version order of the packages so named.
find_newest_package() {
	run_private_apt apt-cache pkgnames "${1%%[^a-z-]*}" | grep -xE "$1" | sort -V | tail -n 1 ||
		die "Debian has no package that matches $1"
}

# unpack_packages DIR PACKAGE...
unpack_packages() (
	mkdir -p "$1"
	cd "$1" || exit
	log_message "Downloading ${*:2}"
	run_private_apt apt-get download "${@:2}" >&2
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
)
