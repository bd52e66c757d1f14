# Bash completion for profkit and its links. Subcommands and options are read from --help, so they
# are never out of date, and any prefix on the program's name works.

_profkit_values() {
	case $1:$2 in
	*merge*:--format) echo json perfetto ;;
	*merge*:--align) echo clock auto collectives start event= ;;
	*merge*:--only) echo device host ;;
	*merge*:--table) echo steps idle operators collectives memory work ;;
	*merge*:--step) echo slowest ;;
	*merge*:--level) echo {1..9} ;;
	*info*:--from | *info*:--to) echo device-count host-count sample monotonic unix ;;
	*info*:--unit) echo ns us ;;
	*info*:--by) echo name type ;;
	esac
}

# Reads help. A subcommand is the first word of a usage line, or a row under "Commands:".
_profkit_subcommands() {
	sed -nE -e '1,/^$/s/^(Usage:)? +[^ ]+ \[?([a-z]+)\]?( .*)?$/\2/p' \
		-e '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p'
}

_profkit_options() {
	sed -n '/^Options:/,/^$/p' | grep -oE -- '--[a-z][a-z-]*'
}

_profkit() {
	local word=$2 previous=$3 command=("${1/#\~/$HOME}") words
	if [[ ${1##*/} != *prof-* ]] && ((COMP_CWORD > 1)); then
		command+=("${COMP_WORDS[1]}")
	fi
	words=$(_profkit_values "${command[-1]##*/}" "$previous")
	if [[ -z $words && $word == -* ]]; then
		words=$("${command[@]}" --help 2>/dev/null | _profkit_options)
	elif [[ -z $words ]] && ((COMP_CWORD == ${#command[@]})); then
		words=$("${command[@]}" --help 2>/dev/null | _profkit_subcommands)
	fi
	# With no match, the shell offers file names.
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word" | sort -u)
}

# bash-completion loads this file under the name of the command, which is the one to register.
_profkit_name=${BASH_SOURCE[0]##*/}
complete -o default -F _profkit "${_profkit_name%.bash}"
unset _profkit_name
