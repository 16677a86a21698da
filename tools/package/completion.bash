# shellcheck shell=bash
# Completion for gleaner. Where it offers nothing, bash offers the names of files.

# _gleaner_offer WORD...: adds those that begin with the caller's `current`.
_gleaner_offer() {
    local word
    for word; do
        [[ $word == "$current"* ]] && COMPREPLY+=("$word")
    done
}

# _gleaner_values OPTION: the values of the caller's `specs` that are words, not placeholders.
_gleaner_values() {
    local spec values
    for spec in "${specs[@]}"; do
        [[ $spec == "$1"=* ]] || continue
        IFS='|' read -r -a values <<<"${spec#*=}"
        [[ $spec == *[[:upper:]]* ]] || _gleaner_offer "${values[@]}"
        return
    done
}

_gleaner() {
    local commands=() specs=()
    local -A options=() operands=()
    # @COMMANDS@

    COMPREPLY=()
    local command=${COMP_WORDS[1]} current=${COMP_WORDS[COMP_CWORD]} first=2 options_ended=''
    if ((COMP_CWORD == 1)); then
        _gleaner_offer "${commands[@]}" --help --version
        return 0
    fi
    [[ $command && ${operands[$command]-} ]] || return 0
    read -r -a specs <<<"${options[$command]} --help"

    # Finds the first operand. Bash makes a word of each "=".
    while ((first < COMP_CWORD)) && [[ ${COMP_WORDS[first]} == -* && ! $options_ended ]]; do
        local option=${COMP_WORDS[first++]}
        if [[ $option == -- ]]; then
            options_ended=yes
        elif [[ ${COMP_WORDS[first]} == = || ${options[$command]} == *" $option="* ]]; then
            [[ ${COMP_WORDS[first]} == = ]] && ((first++))
            if ((first++ >= COMP_CWORD)); then
                current=${current#=}
                _gleaner_values "$option"
                return 0
            fi
        fi
    done

    if [[ $current == -* && ! $options_ended ]] && ((first == COMP_CWORD)); then
        local spec
        for spec in "${specs[@]}"; do
            [[ " ${COMPREPLY[*]} " == *" ${spec/=*/=} "* ]] || _gleaner_offer "${spec/=*/=}"
        done
        [[ ${COMPREPLY[*]} == *= ]] && compopt -o nospace 2>/dev/null
    elif [[ ${operands[$command]} == *'|'* ]]; then
        IFS='|' read -r -a specs <<<"${operands[$command]}"
        ((first == COMP_CWORD)) || _gleaner_offer "${specs[@]}"
    elif [[ ${operands[$command]} == '['* && $current != */* ]] && ((first == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$current" | sort -u)
    fi
    return 0
}

complete -o default -F _gleaner gleaner
