# Writes 1.html to PAGES.html in FOLDER: prose, lists, forms and nested tables, which w3m lays out
# again at each level. Every awk gives the same pages.

function random(limit) {
    seed = seed * 16807 % 2147483647
    return seed % limit
}

function word(    text, left) {
    for (left = 1 + random(3); left > 0; left--)
        text = text syllables[1 + random(syllable_count)]
    return text
}

function prose(words,    text, kind, link) {
    for (; words > 0; words--) {
        kind = random(12)
        if (kind == 0) {
            link = word()
            text = text "<a href=\"" link ".html\">" word() "</a> "
        } else if (kind == 1)
            text = text "<b>" word() "</b> "
        else if (kind == 2)
            text = text "<input type=checkbox name=" word() "> "
        else
            text = text word() " "
    }
    return text
}

function list(items) {
    print "<ol>" >file
    for (; items > 0; items--)
        print "<li>" prose(3 + random(20)) >file
    print "</ol>" >file
}

function table(depth,    rows, column) {
    print "<table border=" depth % 2 ">" >file
    for (rows = 2 + random(2); rows > 0; rows--) {
        print "<tr>" >file
        for (column = 0; column < 2; column++) {
            print "<td align=" (random(2) ? "left" : "right") ">" >file
            if (depth > 0 && column == rows % 2)
                table(depth - 1)
            else
                print prose(1 + random(8)) >file
        }
    }
    print "</table>" >file
}

BEGIN {
    seed = 1
    syllable_count = split("ba ko ri mu sel tan vo li &eacute; &amp; dor pe", syllables)
    for (page = 1; page <= pages; page++) {
        file = folder "/" page ".html"
        print "<html><title>Page " page "</title><body><form>" >file
        for (section = 1; section <= 20; section++) {
            print "<h2>" prose(3) "</h2><p>" prose(80) >file
            list(4)
            table(3)
        }
        print "</form></body></html>" >file
        close(file)
    }
}
