# Usage: awk -v version=VERSION -v docdir=DIRECTORY -f manual.awk HELP gleaner.1.in
# Fills in the man page from the subcommands' --help. Options that several share are shown once.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

function add(line) {
    if (!repeated)
        parts[part] = parts[part] line "\n"
}

# A tagged paragraph, from a line on which two spaces follow the tag.
function add_item(line,    tag) {
    sub(/^ +/, "", line)
    tag = line
    sub(/  .*/, "", tag)
    line = substr(line, length(tag) + 1)
    sub(/^ +/, "", line)
    add(".TP\n\\fB" escaped(tag) "\\fR" (line ~ /^\(/ ? " " escaped(line) : ""))
    if (line ~ /^[^(]/)
        add(escaped(line))
}

FNR != NR {
    if ($0 in parts) {
        printf "%s", parts[$0]
    } else {
        sub(/@VERSION@/, version)
        if ($0 == "@DOCDIR@")
            $0 = ".I " escaped(docdir "/docs")
        print
    }
    next
}

/^Usage: / {
    repeated = 0
    arguments = substr($0, length($1 $2 $3) + 4)
    part = "@SYNOPSIS@"
    add(".B gleaner " $3 "\n" escaped(arguments) "\n.br")
    part = "@COMMANDS@"
    add(".SS gleaner " $3)
    next
}

/^(Report|Library) options/ {
    repeated = 0
    part = "@COMMANDS@"
    add(".PP\nIt takes the " toupper($1) " OPTIONS below.")
    part = "@" toupper($1) "@"
    repeated = (part in parts)
    next
}

/^Options:$/ || /^$/ { next }
/^      / { sub(/^ +/, ""); add(escaped($0)); in_list = 1; next }
/^  / { add_item($0); in_list = 1; next }
{ add((in_list && part != "@COMMANDS@" ? ".PP\n" : "") escaped($0)); in_list = 0 }
