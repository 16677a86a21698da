# Groups lines of a word and a number, and has a coprocess put the summaries in order.
{
    group = substr($1, 1, 3)
    numbers[group][$1] = numbers[group][$1] " " gensub(/(.)(.)/, "\\2\\1", "g", $2)
}

END {
    PROCINFO["sorted_in"] = "@ind_str_asc"
    for (group in numbers) {
        hash = 0
        for (word in numbers[group]) {
            split(numbers[group][word], parts)
            for (i = asort(parts); i > 0; i--)
                hash = (hash * 31 + parts[i]) % 1000000007
        }
        print hash, group, length(numbers[group]) |& "sort -n"
        delete numbers[group]
    }
    close("sort -n", "to")
    while (("sort -n" |& getline line) > 0)
        print line
}
