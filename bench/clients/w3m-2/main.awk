# Writes a long manual with no tables: paragraphs, lists, listings, links and
# accented text, so that every line and anchor stays alive to the end.
function below(n) { seed = (seed * 16807) % 2147483647; return seed % n }
function word() { return words[1 + below(nwords)] }

function sentence(    n, kind) {
    for (n = 5 + below(12); n > 0; n--) {
        kind = below(30)
        if (kind == 0) printf "<a href=\"#s%d\">%s</a> ", below(sections), word()
        else if (kind == 1) printf "<em>%s</em> ", word()
        else if (kind == 2) printf "<code>%s_%d</code> ", word(), below(100)
        else printf "%s ", word()
    }
    print word() "."
}

function list(depth,    n) {
    print "<ol>"
    for (n = 2 + below(3); n > 0; n--) {
        printf "<li>"
        sentence()
        if (depth > 0 && below(4) == 0) list(depth - 1)
    }
    print "</ol>"
}

BEGIN {
    seed = 7
    sections = 6000
    nwords = split("valve pump caf&eacute; pressure gasket turn the slowly until a " \
                   "na&iuml;ve gauge reads &lt;5&gt; bar &mdash; check seal", words, " ")
    print "<html><head><title>Service manual</title></head><body>"
    for (s = 0; s < sections; s++) {
        printf "<h2 id=\"s%d\">%d. %s</h2>\n", s, s, word()
        for (p = 2 + below(4); p > 0; p--) {
            printf "<p>"
            for (i = 2 + below(6); i > 0; i--) sentence()
        }
        list(2)
        print "<blockquote><pre>"
        for (i = below(6); i > 0; i--) printf "  %s\t= %d\n", word(), below(1000)
        print "</pre></blockquote>"
    }
    print "</body></html>"
}
