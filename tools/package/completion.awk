# Usage: awk -f completion.awk HELP completion.bash
# Fills in the completion's table from the subcommands' --help.

FNR != NR {
    if ($0 ~ /# @COMMANDS@/)
        printf "%s", table
    else
        print
    next
}

/^Usage: / {
    command = $3
    table = table "    commands+=(" command ")\n"
    table = table "    operands[" command "]='" $NF "'\n"
}

# A flag's value is optional, and so is not offered.
/^  --/ {
    sub(/\[.*/, "", $1)
    table = table "    options[" command "]+=' " $1 "'\n"
}
