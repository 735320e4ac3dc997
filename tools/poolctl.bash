# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for poolctl. Commands, options and columns are read from its help.

_poolctl() {
	local tool=$1 word=$2 previous=$3 command prefix='' commands words

	commands=$("$tool" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
	# Options may precede the command.
	command=$(printf '%s\n' "${COMP_WORDS[@]:1:COMP_CWORD-1}" | grep -ixFm 1 "$commands")
	command=${command,,}
	case ${command:-list}:$previous in
	list:-o | list:--output | *:-s | *:--sort)
		prefix=${word%"${word##*[,+]}"}
		words=$("$tool" list --help | sed -n '/^Columns/,/^$/s/^  \([a-z_]*\) .*/\1/p')
		;;
	*:--fault) words='calls backing none' ;;
	*:-d | *:--delay | *:--limit | *:--reserve | *:--nth | *:--percent | *:--seed) ;;
	*:--size | *:--count | *:--align) ;;
	*)
		if [[ $word = -* || $command = try || $command = version ]]; then
			words=$("$tool" "${command:-list}" --help 2>/dev/null |
				sed -n 's/^  .... *\(--[a-z]*\) .*/\1/p')
		elif [ -z "$command" ]; then
			words=$commands
		else
			words=$("$tool" list --raw -n -o name 2>/dev/null)
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "${words-}" -- "${word#"$prefix"}")
}
complete -F _poolctl poolctl
